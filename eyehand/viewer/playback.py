"""`eyehand view`: from a bag to its frames."""

from collections.abc import Iterator

from eyehand.bags.reader import Bag
from eyehand.bags.setting import Setting
from eyehand.bags.tasks import infer_task
from eyehand.viewer.frame_builder import FrameBuilder
from eyehand.viewer.scene import ViewerScene
from eyehand.viewer.scene_spec import scene_spec_of
from eyehand_core.errors import InputError


def prepare(
    bag: Bag, setting: Setting, task: str | None = None
) -> tuple[ViewerScene, FrameBuilder]:
    """Return a bag's scene and the builder of its frames. Refuse a bag that shows nothing."""
    spec = scene_spec_of(setting, task or infer_task(setting, bag.topics), bag.complain)
    first = next(bag.messages(), None)
    builder = FrameBuilder(spec, bag.topics, first.time / 1e9 if first else 0.0)
    if not builder.topics & builder.cache.readings.keys():
        needs = "joint_states with --robot, or ball/tracks; --driver maps other names"
        raise InputError(f"{bag.path}: nothing to draw: that takes {needs}")
    if spec.robot is None and spec.task != "ball-tracking":
        bag.complain("the bag does not describe its robot; --robot draws it")
    elif spec.robot and setting.topic("joint_states") not in bag.topics:
        bag.complain(f"there is no {setting.topic('joint_states')}; --driver maps other names")
    scene = ViewerScene(spec)
    if scene.geometry and scene.geometry.missing_meshes:
        missing = scene.geometry.missing_meshes
        bag.complain(
            f"{missing} links are drawn as bones: their meshes are absent or not STL or OBJ"
        )
    return scene, builder


def read(bag: Bag, filming: FrameBuilder) -> Iterator[float]:
    """Build the frames, and yield the share that is done now and then."""
    done = 0.0
    for message in bag.messages(filming.topics):
        decoded = bag.decode(message)
        if decoded is not None:
            filming.take(message.topic.name, decoded, message.time / 1e9)
        if bag.progress != done:
            done = bag.progress
            yield done
    filming.flush()
    if filming.cache.unusable:
        bag.complain(f"{filming.cache.unusable:,} messages hold nothing that can be drawn")
