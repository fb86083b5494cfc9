<?xml version="1.0" encoding="UTF-8"?>
<!-- The nodes use this unless FASTRTPS_DEFAULT_PROFILES_FILE names another.
     A busy reader loses parts of a picture. They are sent again after the writer's next heartbeat,
     which by default comes every three seconds, and the arm would wait that long. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <data_writer profile_name="prompt_repairs" is_default_profile="true">
    <historyMemoryPolicy>PREALLOCATED_WITH_REALLOC</historyMemoryPolicy>
    <times>
      <heartbeatPeriod>
        <sec>0</sec>
        <nanosec>20000000</nanosec>
      </heartbeatPeriod>
    </times>
  </data_writer>
  <!-- A server finds a new client a little after the client finds it. It drops a reply unless that
       happens within this time, which by default is a tenth of a second. -->
  <data_writer profile_name="service">
    <historyMemoryPolicy>PREALLOCATED_WITH_REALLOC</historyMemoryPolicy>
    <qos>
      <reliability>
        <max_blocking_time>
          <sec>1</sec>
        </max_blocking_time>
      </reliability>
    </qos>
  </data_writer>
</profiles>
