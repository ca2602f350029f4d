<?xml version="1.0"?>
<allocations>
  <pool name="etl">
    <schedulingMode>FAIR</schedulingMode>
    <weight>2</weight>
    <minShare>3</minShare>
  </pool>
  <pool name="adhoc"/>
</allocations>
