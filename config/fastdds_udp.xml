<?xml version="1.0" encoding="UTF-8"?>
<!-- UDP alone, with a buffer that holds a camera cloud if net.core.rmem_max is 4 MB. Shared memory
     would lose the best-effort clouds of a publisher with default settings, and does not cross users. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>large_buffer</transport_id>
      <type>UDPv4</type>
      <receiveBufferSize>33554432</receiveBufferSize>
      <maxInitialPeersRange>32</maxInitialPeersRange>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="dcc_perception" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>large_buffer</transport_id>
      </userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>
    </rtps>
  </participant>
  <!-- ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST adds shared memory again. -->
  <data_reader profile_name="over_udp" is_default_profile="true">
    <historyMemoryPolicy>PREALLOCATED_WITH_REALLOC</historyMemoryPolicy>
    <unicastLocatorList>
      <locator><udpv4/></locator>
    </unicastLocatorList>
  </data_reader>
  <!-- ROS's own graph reader may not be given locators. -->
  <data_reader profile_name="ros_discovery_info">
    <historyMemoryPolicy>PREALLOCATED_WITH_REALLOC</historyMemoryPolicy>
  </data_reader>
</profiles>
