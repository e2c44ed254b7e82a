import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.hdfs.server.namenode.NameNode;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;
import org.apache.hadoop.util.ExitUtil;

/** A NameNode and a DataNode in one JVM. With an argument, the NameNode's storage is made first. */
public class Hdfs {
  public static void main(String[] args) {
    try {
      DefaultMetricsSystem.setMiniClusterMode(true); // or the second server's names would clash
      if (args.length > 0) {
        NameNode.format(new HdfsConfiguration());
      }
      NameNode.createNameNode(new String[0], new HdfsConfiguration());
    } catch (Throwable error) {
      error.printStackTrace();
      ExitUtil.terminate(1, error);
    }
    DataNode.main(new String[0]); // which ends the JVM if the DataNode ends
  }
}
