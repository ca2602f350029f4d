<?xml version="1.0" ?>
<nvidia_smi_log>
  <attached_gpus>4</attached_gpus>
  <gpu id="00000000:AF:00.0">
    <product_name>NVIDIA A30</product_name>
    <mig_mode><current_mig>Enabled</current_mig></mig_mode>
    <mig_devices>
      <mig_device>
        <index>0</index>
        <gpu_instance_id>1</gpu_instance_id>
        <compute_instance_id>0</compute_instance_id>
        <fb_memory_usage><total>12032 MiB</total><free>12000 MiB</free></fb_memory_usage>
      </mig_device>
      <mig_device>
        <index>1</index>
        <gpu_instance_id>5</gpu_instance_id>
        <compute_instance_id>0</compute_instance_id>
        <fb_memory_usage><total>5952 MiB</total><free>5900 MiB</free></fb_memory_usage>
      </mig_device>
    </mig_devices>
    <uuid>GPU-cccc0000-1111-2222-3333-444455556662</uuid>
    <fb_memory_usage><total>24576 MiB</total><free>24100 MiB</free></fb_memory_usage>
    <compute_mode>Default</compute_mode>
    <gpu_recovery_action>None</gpu_recovery_action>
  </gpu>
</nvidia_smi_log>
