package org.apache.spark.scheduler.accelsched

import scala.collection.mutable

import org.apache.spark.SparkConf
import org.apache.spark.internal.Logging
import org.apache.spark.resource.ResourceUtils.GPU
import org.apache.spark.scheduler.WorkerOffer

/** What one task needs. `gpus` is a whole number, or a fraction of one device. */
private case class Need(cpus: Int, gpus: Double) {
  val devices: Int = math.ceil(gpus).toInt
  /** Rounded down to accelsched's nine decimals, so that six sixths fit on a device. */
  val share: Double = math.max(1, math.floor(math.min(gpus, 1) * 1e9 + 1e-3)) / 1e9
}

/** The cores and GPUs that are held for one task. */
private case class Seat(allocation: Long, executor: String, gpus: Seq[String])

/** An accelsched cluster whose nodes are the executors. The scheduler's lock guards it. */
private class Ledger(conf: SparkConf) extends AutoCloseable with Logging {
  private class Node(val id: Long, val executor: String, val cores: Int, val gpus: Array[String]) {
    val allocations = mutable.Set.empty[Long]
  }

  private val listings = new Listings(conf.getOption(Listings.Key))
  private val handle =
    try Native.open(conf.get(Ledger.PolicyKey, "best-fit"))
    catch {
      case error: IllegalArgumentException =>
        listings.close()
        throw new IllegalArgumentException(s"${Ledger.PolicyKey}: ${error.getMessage}")
    }
  private val byExecutor = mutable.Map.empty[String, Node]
  private val byId = mutable.LongMap.empty[Node]
  /** All other nodes are cordoned. Unlike a mask, that costs nothing for each task placed. */
  private var admitted = mutable.Set.empty[Node]
  private var swept = 0

  /**
   * An executor is offered with no cores until it has started. Its first offer after that is all
   * that it has, since tasks start only through offers.
   */
  def observe(offer: WorkerOffer): Unit = if (offer.cores > 0) {
    val node = byExecutor.getOrElseUpdate(offer.executorId, add(offer))
    // Spark reports no end for a task that it drops unsent, such as one too large for a message.
    if (offer.cores == node.cores && node.allocations.nonEmpty) {
      swept += node.allocations.size
      node.allocations.foreach(Native.release(handle, _))
      node.allocations.clear()
    }
  }

  private def add(offer: WorkerOffer): Node = {
    val addresses = offer.resources.availableResources.get(GPU).toArray.flatMap(_.keys)
    val gpus = addresses.sortBy(address => (address.length, address))
    def addWith(listing: Long) =
      Native.addNode(handle, offer.executorId, offer.host, offer.cores, gpus, listing)
    val id =
      try addWith(if (gpus.isEmpty) 0 else listings.of(offer.host).getOrElse(0))
      catch {
        case error: IllegalArgumentException =>
          logWarning(s"The GPU links of executor ${offer.executorId} on ${offer.host} are " +
            s"unknown: ${error.getMessage}")
          addWith(0)
      }
    byId.getOrElseUpdate(id, new Node(id, offer.executorId, offer.cores, gpus))
  }

  def lose(executor: String): Unit = for (node <- byExecutor.remove(executor)) {
    byId -= node.id
    admitted -= node
    Native.loseNode(handle, node.id)
  }

  /** From now on, `take` uses these executors and no others. */
  def admitOnly(executors: Iterator[String]): Unit = {
    val wanted = executors.flatMap(byExecutor.get).to(mutable.Set)
    for (node <- wanted if !admitted.remove(node)) Native.setCordoned(handle, node.id, false)
    for (node <- admitted) Native.setCordoned(handle, node.id, true)
    admitted = wanted
  }

  def dismiss(executor: String): Unit = {
    val node = byExecutor(executor)
    if (admitted.remove(node)) Native.setCordoned(handle, node.id, true)
  }

  /** Seats for all the tasks, with neighbours together, or none. */
  def take(need: Need, tasks: Int): IndexedSeq[Seat] = {
    val words = Native.take(handle, tasks, need.cpus, need.devices, need.share)
    if (words == null) return IndexedSeq.empty
    (words.indices by 2 + need.devices).map { at =>
      val node = byId(words(at + 1))
      node.allocations += words(at)
      Seat(words(at), node.executor, List.tabulate(need.devices)(n => node.gpus(words(at + 2 + n).toInt)))
    }
  }

  /** Does nothing if the seat has gone already, with its executor or in a sweep. */
  def release(seat: Seat): Unit =
    if (byExecutor.get(seat.executor).exists(_.allocations.remove(seat.allocation))) {
      Native.release(handle, seat.allocation)
    }

  override def close(): Unit = {
    val counts = Native.counts(handle)
    logInfo(s"The ledger at exit: ${counts(0)} executors, ${counts(1)} allocations held, " +
      s"$swept swept up")
    byExecutor.clear()
    Native.close(handle)
    listings.close()
  }
}

private object Ledger {
  val PolicyKey = "spark.accelsched.policy"
}
