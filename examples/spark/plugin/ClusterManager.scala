package org.apache.spark.scheduler.accelsched

import org.apache.spark.SparkContext
import org.apache.spark.resource.{ResourceProfile, ResourceProfileManager}
import org.apache.spark.scheduler._
import org.apache.spark.scheduler.cluster.StandaloneSchedulerBackend

/** Spark's standalone backend under [[SteeredScheduler]], for a URL that [[Plugin]] disguised. */
private[spark] class ClusterManager extends ExternalClusterManager {
  override def canCreate(url: String): Boolean = url.startsWith(ClusterManager.Disguise)

  override def createTaskScheduler(sc: SparkContext, url: String): TaskScheduler = {
    sc.conf.setMaster(url.stripPrefix(ClusterManager.Disguise))
    renewProfiles(sc)
    new SteeredScheduler(sc)
  }

  /** Spark made these under the disguise, and so would refuse stage-level profiles. */
  private def renewProfiles(sc: SparkContext): Unit = {
    ResourceProfile.clearDefaultProfile()
    val manager = classOf[SparkContext].getDeclaredField("_resourceProfileManager")
    manager.setAccessible(true)
    manager.set(sc, new ResourceProfileManager(sc.conf, sc.listenerBus))
  }

  override def createSchedulerBackend(
      sc: SparkContext,
      url: String,
      scheduler: TaskScheduler): SchedulerBackend = {
    val masters = sc.master.stripPrefix("spark://").split(",").map("spark://" + _)
    new StandaloneSchedulerBackend(scheduler.asInstanceOf[SteeredScheduler], sc, masters)
  }

  override def initialize(scheduler: TaskScheduler, backend: SchedulerBackend): Unit =
    scheduler.asInstanceOf[SteeredScheduler].initialize(backend)
}

private object ClusterManager {
  val Disguise = "accelsched+"
}
