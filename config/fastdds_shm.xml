<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS's default shared-memory segment is 512 kB, which loses best-effort camera clouds.
     The segment belongs to the publisher, so that is where this profile helps: see docs/load.md. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>large_segment</transport_id>
      <type>SHM</type>
      <segment_size>33554432</segment_size>
      <port_queue_capacity>4096</port_queue_capacity>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="dcc_perception" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>large_segment</transport_id>
      </userTransports>
    </rtps>
  </participant>
</profiles>
