<configuration>
  <!-- The local job runner, since YARN's shuffle service listens on every interface. -->
  <property><name>mapreduce.framework.name</name><value>local</value></property>
  <property><name>mapreduce.local.map.tasks.maximum</name><value>${kit.tasks}</value></property>
  <property><name>mapreduce.local.reduce.tasks.maximum</name><value>${kit.tasks}</value></property>
  <!-- All the tasks share one heap. -->
  <property><name>mapreduce.task.io.sort.mb</name><value>32</value></property>
  <property><name>mapreduce.reduce.shuffle.input.buffer.percent</name><value>0.1</value></property>
  <!-- The default is one folder in /tmp for every user of the machine. -->
  <property><name>mapreduce.jobtracker.staging.root.dir</name><value>${hadoop.tmp.dir}/staging</value></property>
  <property><name>mapreduce.client.completion.pollinterval</name><value>20</value></property>
  <property><name>mapreduce.client.progressmonitor.pollinterval</name><value>20</value></property>
  <property><name>mapreduce.job.counters.max</name><value>2000</value></property>
</configuration>
