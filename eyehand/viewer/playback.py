"""`eyehand view`: a bag as a film."""

from collections.abc import Iterator

from eyehand.bags.reader import Bag
from eyehand.bags.setting import Setting
from eyehand.bags.tasks import infer_task
from eyehand.viewer.filming import Filming
from eyehand.viewer.scene import ViewerScene
from eyehand.viewer.stage import set_stage
from eyehand_core.errors import InputError


def prepare(bag: Bag, setting: Setting, task: str | None = None) -> tuple[ViewerScene, Filming]:
    """Return a bag's scene and its film, still empty. Refuse a bag that shows nothing."""
    stage = set_stage(setting, task or infer_task(setting, bag.topics), bag.complain)
    first = next(bag.messages(), None)
    filming = Filming(stage, bag.topics, first.time / 1e9 if first else 0.0)
    if not filming.topics & filming.watcher.readings.keys():
        needs = "joint_states with --robot, or ball/tracks; --driver maps other names"
        raise InputError(f"{bag.path}: nothing to draw: that takes {needs}")
    if stage.robot is None and stage.task != "ball-tracking":
        bag.complain("the bag does not describe its robot; --robot draws it")
    elif stage.robot and setting.topic("joint_states") not in bag.topics:
        bag.complain(f"there is no {setting.topic('joint_states')}; --driver maps other names")
    scene = ViewerScene(stage)
    if scene.figure and (missing := scene.figure.missing_meshes):
        bag.complain(
            f"{missing} links are drawn as bones: their meshes are absent or not STL or OBJ"
        )
    return scene, filming


def read(bag: Bag, filming: Filming) -> Iterator[float]:
    """Fill the film, and yield the share that is done now and then."""
    done = 0.0
    for message in bag.messages(filming.topics):
        if (decoded := bag.decode(message)) is not None:
            filming.take(message.topic.name, decoded, message.time / 1e9)
        if bag.progress != done:
            yield (done := bag.progress)
    filming.expose()
    if filming.watcher.unusable:
        bag.complain(f"{filming.watcher.unusable:,} messages hold nothing that can be drawn")
