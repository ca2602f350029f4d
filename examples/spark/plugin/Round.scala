package org.apache.spark.scheduler.accelsched

import scala.collection.mutable

import org.apache.spark.resource.ResourceProfile
import org.apache.spark.scheduler.{ExecutorResourcesAmounts, WorkerOffer}

/** One round of offers: the executors that have a free core, and what Spark must hear of them. */
private class Round(val executors: IndexedSeq[Executor]) {
  private val shown = mutable.ArrayBuffer.empty[Executor]

  /** Spark asks a task set about an executor only while that has the cores for one of its tasks. */
  def show(executor: Executor, cores: Int): Unit = {
    if (executor.shownCores == 0) shown += executor
    executor.shownCores += cores
  }

  def offersForSpark: IndexedSeq[WorkerOffer] = shown.iterator.map { executor =>
    executor.offer.copy(cores = executor.shownCores, resources = new Settled(executor.offer.resources))
  }.toIndexedSeq
}

/** An executor's devices once they have been given out, so that Spark does not choose them again. */
private class Settled(real: ExecutorResourcesAmounts) extends ExecutorResourcesAmounts(Map.empty) {
  override lazy val resourceAddressAmount: Map[String, Int] = real.resourceAddressAmount
  override def assignAddressesCustomResources(profile: ResourceProfile): Option[Amounts] =
    Settled.Anything
  override def acquire(amounts: Amounts): Unit = ()
  override def release(amounts: Amounts): Unit = ()
}

private object Settled {
  private val Anything: Option[Amounts] = Some(Map.empty)
}
