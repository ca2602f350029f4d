package org.apache.spark.scheduler.accelsched

import java.nio.ByteBuffer

import scala.collection.mutable

import org.apache.spark.{SparkContext, TaskState}
import org.apache.spark.scheduler._

/** The offers that Spark is going through, less those of excluded executors. */
private class Round(val offers: IndexedSeq[WorkerOffer]) {
  lazy val offerOf: collection.Map[String, WorkerOffer] =
    offers.iterator.map(offer => offer.executorId -> offer).to(mutable.Map)
}

/** Spark's scheduler, with a [[Ledger]] kept in step for its task sets to place tasks in. */
private class SteeredScheduler(context: SparkContext) extends TaskSchedulerImpl(context) {
  private val ledger = new Ledger(conf)
  private val seats = mutable.LongMap.empty[Seat]
  private var closed = false
  private var current = new Round(IndexedSeq.empty)

  def round: Round = current

  def seated(task: Long, seat: Seat): Unit = seats(task) = seat

  override def createTaskSetManager(tasks: TaskSet, maxFailures: Int): TaskSetManager =
    new SteeredTaskSet(this, ledger, tasks, maxFailures)

  override def resourceOffers(
      offers: IndexedSeq[WorkerOffer],
      isAllFreeResources: Boolean): Seq[Seq[TaskDescription]] = synchronized {
    if (closed) {
      Nil
    } else {
      offers.foreach(ledger.observe)
      super.resourceOffers(offers, isAllFreeResources)
    }
  }

  /** Spark calls this once a round. The order no longer decides anything. */
  override protected def shuffleOffers(offers: IndexedSeq[WorkerOffer]): IndexedSeq[WorkerOffer] = {
    current = new Round(offers)
    offers
  }

  override def statusUpdate(task: Long, state: TaskState.TaskState, data: ByteBuffer): Unit = {
    if (TaskState.isFinished(state)) synchronized(seats.remove(task).foreach(ledger.release))
    super.statusUpdate(task, state, data)
  }

  override def executorLost(executor: String, reason: ExecutorLossReason): Unit = {
    synchronized {
      ledger.lose(executor)
      seats.filterInPlace((_, seat) => seat.executor != executor)
    }
    super.executorLost(executor, reason)
  }

  override def stop(exitCode: Int): Unit = {
    // First, since stopping the backend loses executors.
    synchronized {
      if (!closed) ledger.close()
      closed = true
    }
    super.stop(exitCode)
  }
}
