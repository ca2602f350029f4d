<?xml version="1.0"?>
<configuration>
  <property>
    <name>yarn.resource-types</name>
    <value>yarn.io/gpu</value>
  </property>
  <property>
    <name>yarn.resource-types.memory-mb.maximum-allocation</name>
    <value>32768</value>
  </property>
</configuration>
