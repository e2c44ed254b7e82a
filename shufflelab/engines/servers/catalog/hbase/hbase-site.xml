<configuration>
  <property><name>hbase.rootdir</name><value>file://${kit.data}/hbase</value></property>
  <property><name>hbase.tmp.dir</name><value>${kit.tmp}</value></property>
  <property><name>hadoop.tmp.dir</name><value>${kit.tmp}</value></property>

  <!-- Loopback only, and no web pages. -->
  <property><name>hbase.zookeeper.quorum</name><value>127.0.0.1</value></property>
  <property><name>hbase.zookeeper.property.clientPortAddress</name><value>127.0.0.1</value></property>
  <property><name>hbase.zookeeper.property.clientPort</name><value>${kit.zookeeper}</value></property>
  <property><name>hbase.master.hostname</name><value>localhost</value></property>
  <property><name>hbase.master.ipc.address</name><value>127.0.0.1</value></property>
  <property><name>hbase.master.port</name><value>${kit.master}</value></property>
  <property><name>hbase.unsafe.regionserver.hostname</name><value>localhost</value></property>
  <property><name>hbase.regionserver.ipc.address</name><value>127.0.0.1</value></property>
  <property><name>hbase.regionserver.port</name><value>${kit.regions}</value></property>
  <property><name>hbase.regionserver.thrift.ipaddress</name><value>127.0.0.1</value></property>
  <property><name>hbase.master.info.port</name><value>-1</value></property>
  <property><name>hbase.regionserver.info.port</name><value>-1</value></property>
  <property><name>hbase.thrift.info.port</name><value>-1</value></property>

  <!-- Netty's native transport would not use Java's accept, which keeps other users out. -->
  <property><name>hbase.netty.nativetransport</name><value>false</value></property>

  <!-- No lab needs a table that loads a jar, and runs it as the owner. -->
  <property><name>hbase.coprocessor.enabled</name><value>false</value></property>
  <property><name>hbase.coprocessor.user.enabled</name><value>false</value></property>
  <property><name>hbase.use.dynamic.jars</name><value>false</value></property>

  <!-- There is one region server, so nothing waits for a second. -->
  <property><name>hbase.master.wait.on.regionservers.mintostart</name><value>1</value></property>
  <property><name>hbase.master.wait.on.regionservers.maxtostart</name><value>1</value></property>
  <property><name>zookeeper.recovery.retry</name><value>0</value></property>

  <!-- The master gives it regions as soon as it can, and does not wait to gather them in batches. -->
  <property><name>hbase.regionserver.msginterval</name><value>300</value></property>
  <property><name>hbase.assignment.dispatch.wait.msec</name><value>5</value></property>
  <property><name>hbase.procedure.remote.dispatcher.delay.msec</name><value>5</value></property>
  <!-- A client asks sooner whether a table is ready, and more often, so it has the usual patience. -->
  <property><name>hbase.client.pause</name><value>10</value></property>
  <property><name>hbase.client.retries.number</name><value>70</value></property>

  <!-- A laptop's sleep must not end the ZooKeeper session, so it lasts a week. A new master would
       wait that long for a dead one, so ZooKeeper's state is kept where each start empties it. -->
  <property><name>zookeeper.session.timeout.localHBaseCluster</name><value>604800000</value></property>
  <property><name>hbase.zookeeper.property.maxSessionTimeout</name><value>604800000</value></property>
  <property><name>hbase.zookeeper.property.dataDir</name><value>${kit.tmp}/zookeeper</value></property>

  <!-- A notebook's connection idles for hours. Each one holds a thread, and with the stock 16 the
       next connection would wait for ever. -->
  <property><name>hbase.thrift.server.socket.read.timeout</name><value>0</value></property>
  <property><name>hbase.thrift.minWorkerThreads</name><value>1000</value></property>
</configuration>
