<configuration>
  <!-- Who can get in. A web port of 0 means no web pages, and Tez would listen on every interface. -->
  <property><name>hive.server2.thrift.bind.host</name><value>127.0.0.1</value></property>
  <property><name>hive.server2.thrift.port</name><value>${kit.thrift}</value></property>
  <property><name>hive.server2.authentication</name><value>CUSTOM</value></property>
  <property><name>hive.server2.custom.authentication.class</name><value>OwnersPassword</value></property>
  <property><name>hive.server2.enable.doAs</name><value>false</value></property>
  <property><name>hive.server2.webui.port</name><value>0</value></property>
  <property><name>tez.local.mode.without.network</name><value>true</value></property>

  <!-- The metastore and the tables last. Everything else is emptied before each start. -->
  <property><name>javax.jdo.option.ConnectionURL</name><value>jdbc:derby:${kit.data}/metastore;create=true</value></property>
  <property><name>datanucleus.schema.autoCreateAll</name><value>true</value></property>
  <property><name>hive.metastore.schema.verification</name><value>false</value></property>
  <property><name>fs.defaultFS</name><value>file:///</value></property>
  <property><name>hive.metastore.warehouse.dir</name><value>${kit.data}/warehouse</value></property>
  <property><name>hadoop.tmp.dir</name><value>${kit.tmp}/hadoop</value></property>
  <property><name>hive.exec.scratchdir</name><value>${kit.tmp}/scratch</value></property>
  <property><name>hive.user.install.directory</name><value>${kit.tmp}/user</value></property>
  <property><name>tez.staging-dir</name><value>${kit.tmp}/tez</value></property>

  <!-- Tez runs inside the server. Its tasks share static state, so statements take turns. -->
  <property><name>hive.execution.engine</name><value>tez</value></property>
  <property><name>tez.local.mode</name><value>true</value></property>
  <property><name>tez.runtime.optimize.local.fetch</name><value>true</value></property>
  <property><name>tez.runtime.io.sort.mb</name><value>32</value></property>
  <property><name>tez.dag.recovery.enabled</name><value>false</value></property>
  <property><name>tez.ignore.lib.uris</name><value>true</value></property>
  <property><name>hive.server2.tez.initialize.default.sessions</name><value>false</value></property>
  <property><name>hive.server2.async.exec.threads</name><value>1</value></property>
  <!-- The check for idle sessions would take that one thread for good. Hanging up ends a session. -->
  <property><name>hive.server2.session.check.interval</name><value>0</value></property>

  <!-- Vectorised, LIKE '%\_%' matches nothing. The other two answer without reading the files. -->
  <property><name>hive.vectorized.execution.enabled</name><value>false</value></property>
  <property><name>hive.compute.query.using.stats</name><value>false</value></property>
  <property><name>hive.query.results.cache.enabled</name><value>false</value></property>

  <!-- What one user on one machine has no need of. -->
  <property><name>hive.stats.column.autogather</name><value>false</value></property>
  <property><name>hive.server2.max.start.attempts</name><value>1</value></property>
  <property><name>hive.scheduled.queries.executor.enabled</name><value>false</value></property>
  <property><name>hive.notification.event.poll.interval</name><value>0s</value></property>
  <property><name>hive.server2.materializedviews.registry.impl</name><value>DUMMY</value></property>
  <property><name>hive.metastore.client.cache.v2.enabled</name><value>false</value></property>
  <property><name>hive.server2.in.place.progress</name><value>false</value></property>
  <property><name>hive.resultset.use.unique.column.names</name><value>false</value></property>
</configuration>
