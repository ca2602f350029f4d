package org.apache.spark.scheduler.accelsched

import scala.collection.mutable

import org.apache.spark.resource.ResourceAmountUtils
import org.apache.spark.resource.ResourceAmountUtils.ONE_ENTIRE_RESOURCE
import org.apache.spark.resource.ResourceUtils.GPU
import org.apache.spark.scheduler.{ExecutorResourcesAmounts, WorkerOffer}

/** What one task needs. `gpus` is a whole number, or a fraction of one device. */
private case class Need(cpus: Int, gpus: Double) {
  val devices: Int = math.ceil(gpus).toInt
  /** Of each device, in Spark's units. */
  val amount: Long = ResourceAmountUtils.toInternalResource(math.min(gpus, 1))
  /** Rounded down to accelsched's nine decimals, so that six sixths fit on a device. */
  val share: Double = math.max(1, math.floor(math.min(gpus, 1) * 1e9 + 1e-3)) / 1e9
}

/** Free cores, and the free amount of each GPU by position, in Spark's units. */
private class Room(var cores: Int, val gpus: Array[Long]) {
  def fits(need: Need, devices: Array[Int]): Boolean =
    cores >= need.cpus && devices.forall(gpus(_) >= need.amount)

  /** Takes that many tasks' worth. */
  def take(need: Need, devices: Array[Int], tasks: Int): Unit = {
    cores -= tasks * need.cpus
    devices.foreach(gpus(_) -= tasks * need.amount)
  }

  def equalTo(other: Room): Boolean = cores == other.cores && java.util.Arrays.equals(gpus, other.gpus)

  def copyFrom(other: Room): Unit = {
    cores = other.cores
    System.arraycopy(other.gpus, 0, gpus, 0, gpus.length)
  }
}

/** An executor, which is a node of the [[Ledger]]'s cluster. */
private class Executor(val node: Long, val cores: Int, val addresses: Array[String]) {
  private def idle = new Room(cores, Array.fill(addresses.length)(ONE_ENTIRE_RESOURCE))

  /** Its offer in the present round, and what is left of that. */
  var offer: WorkerOffer = null
  val free: Room = idle
  /** The cores that Spark's walk is to find on it. */
  var shownCores = 0

  /** What the cluster has as free on it, and the allocations that take the rest. */
  val recorded: Room = idle
  val allocations = mutable.ArrayBuffer.empty[Long]
  var isCordoned = false
  /** The last search that was to use it. */
  var search = 0L

  def open(fresh: WorkerOffer): Unit = {
    offer = fresh
    shownCores = 0
    free.cores = math.min(fresh.cores, cores)
    val amounts = Executor.freeGpusIn(fresh)
    for (at <- addresses.indices) free.gpus(at) = amounts.getOrElse(addresses(at), 0L)
  }
}

private object Executor {
  // The public `availableResources` copies all amounts, which costs more than placing a task.
  private val amountsField = classOf[ExecutorResourcesAmounts].getDeclaredField("internalResources")
  amountsField.setAccessible(true)

  def freeGpusIn(offer: WorkerOffer): collection.Map[String, Long] =
    amountsField.get(offer.resources).asInstanceOf[Map[String, collection.Map[String, Long]]]
      .getOrElse(GPU, Map.empty[String, Long])
}
