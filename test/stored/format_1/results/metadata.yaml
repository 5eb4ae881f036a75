rosbag2_bagfile_information:
  compression_format: ''
  compression_mode: ''
  custom_data: null
  duration:
    nanoseconds: 0
  files:
  - duration:
      nanoseconds: 0
    message_count: 7
    path: results.mcap
    starting_time:
      nanoseconds_since_epoch: 1000000000
  message_count: 7
  relative_file_paths:
  - results.mcap
  ros_distro: rosbags
  starting_time:
    nanoseconds_since_epoch: 1000000000
  storage_identifier: mcap
  topics_with_message_count:
  - message_count: 1
    topic_metadata:
      name: /dcc/label_info
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:
        {nsec: 0, sec: 0}\n  depth: 1\n  durability: 1\n  history: 1\n  lifespan:
        {nsec: 0, sec: 0}\n  liveliness: 1\n  liveliness_lease_duration: {nsec: 0,
        sec: 0}\n  reliability: 1"
      serialization_format: cdr
      type: vision_msgs/msg/LabelInfo
      type_description_hash: 
        RIHS01_3d37df4015cdf660cc851c51897f2acd957e1ca6205ba0a99aebffb9406b0783
  - message_count: 1
    topic_metadata:
      name: /dcc/names
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:
        {nsec: 0, sec: 0}\n  depth: 1\n  durability: 1\n  history: 1\n  lifespan:
        {nsec: 0, sec: 0}\n  liveliness: 1\n  liveliness_lease_duration: {nsec: 0,
        sec: 0}\n  reliability: 1"
      serialization_format: cdr
      type: std_msgs/msg/String
      type_description_hash: 
        RIHS01_df668c740482bbd48fb39d76a70dfd4bd59db1288021743503259e948f6b1a18
  - message_count: 1
    topic_metadata:
      name: /dcc/labels
      offered_qos_profiles: ''
      serialization_format: cdr
      type: std_msgs/msg/String
      type_description_hash: 
        RIHS01_df668c740482bbd48fb39d76a70dfd4bd59db1288021743503259e948f6b1a18
  - message_count: 1
    topic_metadata:
      name: /dcc/parts
      offered_qos_profiles: ''
      serialization_format: cdr
      type: sensor_msgs/msg/PointCloud2
      type_description_hash: 
        RIHS01_9198cabf7da3796ae6fe19c4cb3bdd3525492988c70522628af5daa124bae2b5
  - message_count: 1
    topic_metadata:
      name: /dcc/markers
      offered_qos_profiles: ''
      serialization_format: cdr
      type: visualization_msgs/msg/MarkerArray
      type_description_hash: 
        RIHS01_86cb8800b6fb05b5eff1abd7a56f62a5641d3ae9a1c29e78e67e704f1d067dcf
  - message_count: 1
    topic_metadata:
      name: /dcc/detections
      offered_qos_profiles: ''
      serialization_format: cdr
      type: vision_msgs/msg/Detection3DArray
      type_description_hash: 
        RIHS01_793f5eab9595ac1c0da07873cc859db42eae51f0ee76056db8562515d830e018
  - message_count: 1
    topic_metadata:
      name: /dcc/part_detections
      offered_qos_profiles: ''
      serialization_format: cdr
      type: vision_msgs/msg/Detection3DArray
      type_description_hash: 
        RIHS01_793f5eab9595ac1c0da07873cc859db42eae51f0ee76056db8562515d830e018
  version: 8
