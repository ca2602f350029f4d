package org.apache.spark.scheduler.accelsched

import scala.collection.mutable

import org.apache.spark.SparkConf
import org.apache.spark.internal.Logging
import org.apache.spark.resource.ResourceAmountUtils.ONE_ENTIRE_RESOURCE
import org.apache.spark.scheduler.WorkerOffer

/** A place for one task: an executor, and positions among its GPUs. */
private class Seat(val executor: Executor, val devices: Array[Int])

/**
 * An accelsched cluster whose nodes are the executors. The scheduler's lock guards it.
 *
 * Each offer says all that is free on its executor, so no task is followed. A node is brought up to
 * date only when a search may use it, in the same native call as that search.
 */
private class Ledger(conf: SparkConf) extends AutoCloseable with Logging {
  private val listings = new Listings(conf.getOption(Listings.Key))
  private val handle =
    try Native.open(conf.get(Ledger.PolicyKey, "best-fit"))
    catch {
      case error: IllegalArgumentException =>
        listings.close()
        throw new IllegalArgumentException(s"${Ledger.PolicyKey}: ${error.getMessage}")
    }
  private val byName = mutable.HashMap.empty[String, Executor]
  private val byNode = mutable.LongMap.empty[Executor]
  private var search = 0L
  /** Includes every executor that is not cordoned. Unlike a mask, cordons cost nothing a task. */
  private var admitted = mutable.ArrayBuffer.empty[Executor]
  /** Includes every executor that the next native call must update. */
  private val suspects = mutable.ArrayBuffer.empty[Executor]

  /**
   * An executor is offered with no cores until it has started. Its first offer after that is all
   * that it has, since tasks start only through offers.
   */
  private def executorOf(offer: WorkerOffer): Option[Executor] =
    if (offer.cores > 0) Some(byName.getOrElseUpdate(offer.executorId, add(offer))) else None

  def open(offer: WorkerOffer): Option[Executor] = {
    val executor = executorOf(offer)
    executor.foreach(_.open(offer))
    executor
  }

  /** Whether a task on the executor could have one GPU or another. */
  def leavesAChoice(offer: WorkerOffer): Boolean =
    executorOf(offer).isDefined && Executor.freeGpusIn(offer).valuesIterator.count(_ > 0) > 1

  private def add(offer: WorkerOffer): Executor = {
    val gpus = Executor.freeGpusIn(offer).keys.toArray.sortBy(address => (address.length, address))
    def addWith(listing: Long) =
      Native.addNode(handle, offer.executorId, offer.host, offer.cores, gpus, listing)
    val node =
      try addWith(if (gpus.isEmpty) 0 else listings.of(offer.host).getOrElse(0))
      catch {
        case error: IllegalArgumentException =>
          logWarning(s"The GPU links of executor ${offer.executorId} on ${offer.host} are " +
            s"unknown: ${error.getMessage}")
          addWith(0)
      }
    val executor = new Executor(node, offer.cores, gpus)
    byNode(node) = executor
    admitted += executor
    executor
  }

  def lose(name: String): Unit = for (executor <- byName.remove(name)) {
    byNode -= executor.node
    admitted -= executor
    suspects.filterInPlace(_ ne executor)
    Native.loseNode(handle, executor.node)
  }

  /** From now on, `propose` uses these executors and no others. */
  def beginSearch(executors: mutable.ArrayBuffer[Executor]): Unit = {
    search += 1
    executors.foreach(_.search = search)
    for (executor <- admitted if executor.search != search) suspects += executor
    suspects ++= executors
    admitted = executors
  }

  def isInSearch(executor: Executor): Boolean = executor.search == search

  def dismiss(executor: Executor): Unit = {
    executor.search = 0
    suspects += executor
  }

  /**
   * Seats for up to that many tasks; or for a gang, seats for all with neighbours together, or none.
   * The caller takes each from its executor's free room, or else dismisses that executor.
   */
  def propose(need: Need, tasks: Int, isGang: Boolean): IndexedSeq[Seat] = {
    val updates = new mutable.ArrayBuilder.ofLong
    val holders = mutable.ArrayBuffer.empty[Executor]
    for (executor <- suspects if describe(executor, updates)) holders += executor
    suspects.clear()
    val words =
      Native.place(handle, updates.result(), tasks, isGang, need.cpus, need.devices, need.share)
    for (at <- holders.indices if words(at) != 0) holders(at).allocations += words(at)
    (holders.length until words.length by 2 + need.devices).map { at =>
      val seat = new Seat(byNode(words(at + 1)), Array.tabulate(need.devices)(n => words(at + 2 + n).toInt))
      if (!isGang) {
        seat.executor.allocations += words(at)
        seat.executor.recorded.take(need, seat.devices, 1)
      }
      seat
    }
  }

  /** Adds the executor's update, as `Native.place` reads it, unless it needs none. */
  private def describe(executor: Executor, updates: mutable.ArrayBuilder.ofLong): Boolean = {
    val isOut = !isInSearch(executor)
    if (isOut == executor.isCordoned && (isOut || executor.recorded.equalTo(executor.free))) {
      return false
    }
    executor.isCordoned = isOut
    executor.recorded.copyFrom(executor.free)
    updates.addOne(executor.node).addOne(if (isOut) 1L else 0L)
    updates.addOne(executor.allocations.length.toLong)
    executor.allocations.foreach(updates.addOne)
    executor.allocations.clear()
    updates.addOne((executor.cores - executor.free.cores).toLong)
    updates.addOne(executor.addresses.length.toLong)
    for (free <- executor.free.gpus) {
      updates.addOne(Ledger.Billion - free / (ONE_ENTIRE_RESOURCE / Ledger.Billion))
    }
    true
  }

  override def close(): Unit = {
    logInfo(s"The ledger at exit: ${Native.nodeCount(handle)} executors")
    byName.clear()
    Native.close(handle)
    listings.close()
  }
}

private object Ledger {
  val PolicyKey = "spark.accelsched.policy"
  private val Billion = 1000000000L
}
