package org.apache.spark.scheduler.accelsched

import org.apache.spark.SparkContext
import org.apache.spark.scheduler._

/**
 * Spark's scheduler, with accelsched choosing the places.
 *
 * Spark walks over all offers again and again, and asks each task set for a task on each. Here the
 * task sets place all that they can before that walk. Spark then walks only over the executors that
 * have got something, and does its bookkeeping for the tasks that it is dealt.
 */
private class SteeredScheduler(context: SparkContext) extends TaskSchedulerImpl(context) {
  private val ledger = new Ledger(conf)
  private var closed = false
  private var hasNewExecutor = false
  private var steering = false

  /** False in a round that leaves nothing to choose, which Spark runs by itself. */
  def isSteering: Boolean = steering

  override def createTaskSetManager(tasks: TaskSet, maxFailures: Int): TaskSetManager =
    new SteeredTaskSet(this, ledger, tasks, maxFailures)

  override def resourceOffers(
      offers: IndexedSeq[WorkerOffer],
      isAllFreeResources: Boolean): Seq[Seq[TaskDescription]] = synchronized {
    if (closed) Nil else super.resourceOffers(offers, isAllFreeResources)
  }

  override def executorAdded(executor: String, host: String): Unit = {
    hasNewExecutor = true
    super.executorAdded(executor, host)
  }

  /** Spark calls this once a round, without the excluded executors, and walks over the result. */
  override protected def shuffleOffers(offers: IndexedSeq[WorkerOffer]): IndexedSeq[WorkerOffer] = {
    steering = offers.length != 1 || ledger.leavesAChoice(offers.head)
    if (!steering) return offers
    val round = new Round(offers.flatMap(ledger.open))
    for (set <- rootPool.getSortedTaskSetQueue) {
      // Spark does this too, but only after the present call.
      if (hasNewExecutor) set.executorAdded()
      set.asInstanceOf[SteeredTaskSet].plan(round)
    }
    hasNewExecutor = false
    round.offersForSpark
  }

  override def executorLost(executor: String, reason: ExecutorLossReason): Unit = {
    synchronized(ledger.lose(executor))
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
