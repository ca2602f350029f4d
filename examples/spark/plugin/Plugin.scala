// The package is Spark's, because the classes that a scheduler needs are private to it.
package org.apache.spark.scheduler.accelsched

import java.util.{Collections, Map => JavaMap}

import org.apache.spark.{SparkContext, SparkException}
import org.apache.spark.api.plugin.{DriverPlugin, ExecutorPlugin, PluginContext, SparkPlugin}
import org.apache.spark.internal.config.PLUGINS

/**
 * What the user names in `spark.plugins`. Spark asks for another scheduler only if it does not know
 * the master's URL, so this disguises the URL, and [[ClusterManager]] puts it back.
 */
class Plugin extends SparkPlugin {
  override def driverPlugin(): DriverPlugin = new DriverPlugin {
    override def init(sc: SparkContext, context: PluginContext): JavaMap[String, String] = {
      // First, since the other classes extend Spark's private ones, and may not even load.
      val builtFor = classOf[Plugin].getPackage.getSpecificationVersion
      if (sc.version != builtFor) {
        throw new SparkException(s"The accelsched plug-in was built for Spark $builtFor, and this " +
          s"is Spark ${sc.version}. Use that version, or take the plug-in out of spark.plugins.")
      }
      if (!sc.master.startsWith("spark://")) {
        throw new SparkException(s"accelsched needs a spark:// master, not '${sc.master}'")
      }
      sc.conf.setMaster(ClusterManager.Disguise + sc.master)
      // So that executors need no copy of the jar.
      sc.conf.set(PLUGINS, sc.conf.get(PLUGINS).filterNot(_ == classOf[Plugin].getName))
      Collections.emptyMap()
    }
  }

  override def executorPlugin(): ExecutorPlugin = null
}
