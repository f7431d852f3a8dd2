<?xml version="1.0" encoding="UTF-8"?>
<!-- For a process that publishes images. Fast DDS's shared memory holds 512 kB by default, less than
     one frame, so a best-effort subscriber on the same host loses many of them. -->
<profiles xmlns="http://www.eprosima.com">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>frames</transport_id>
      <type>SHM</type>
      <segment_size>16777216</segment_size>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="images" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>frames</transport_id>
      </userTransports>
    </rtps>
  </participant>
</profiles>
