package org.apache.spark.scheduler.accelsched

import scala.collection.mutable

import org.apache.spark.{SparkException, TaskNotSerializableException}
import org.apache.spark.resource.{ResourceAmountUtils, ResourceProfile}
import org.apache.spark.resource.ResourceUtils.GPU
import org.apache.spark.scheduler._
import org.apache.spark.scheduler.TaskLocality.TaskLocality

/**
 * A stage's tasks, placed by accelsched.
 *
 * At each level of locality, Spark goes round the executors and asks for one task each, until none
 * gets one. At the first such call this class places all that it can, and then deals the tasks out
 * as their executors come up. accelsched proposes each seat, and Spark's own `resourceOffer` picks a
 * task for it or declines: that keeps delay scheduling, exclusions, retries and speculation.
 */
private class SteeredTaskSet(scheduler: SteeredScheduler, ledger: Ledger, set: TaskSet, failures: Int)
  extends TaskSetManager(scheduler, set, failures, scheduler.healthTrackerOpt) {

  /** By resource, then address, in Spark's units. */
  private type Amounts = Map[String, Map[String, Long]]
  /** The task, which is null in a barrier stage; whether locality refused the offer; its index. */
  private type Answer = (Option[TaskDescription], Boolean, Int)

  private val profiles = scheduler.sc.resourceProfileManager
  private val profile = profiles.resourceProfileFromId(set.resourceProfileId)
  private val need = Need(
    ResourceProfile.getTaskCpusOrDefaultForProfile(profile, scheduler.conf),
    profile.taskResources.get(GPU).fold(0.0)(_.amount))
  private val amountPerGpu = ResourceAmountUtils.toInternalResource(math.min(need.gpus, 1))
  private val needsOthers = profile.getCustomTaskResources().keys.exists(_ != GPU)

  private var plannedRound: Round = null
  private var plannedLevel: TaskLocality = null
  private val undealt = mutable.Map.empty[String, mutable.Queue[Answer]]
  private var refusedForLocality = false
  private val gangSeats = mutable.Map.empty[Int, Seat]

  override def resourceOffer(
      executor: String,
      host: String,
      level: TaskLocality,
      cpus: Int,
      sparksChoice: Amounts): Answer = {
    if ((plannedRound ne scheduler.round) || plannedLevel != level) {
      plannedRound = scheduler.round
      plannedLevel = level
      plan()
    }
    undealt.get(executor).flatMap(_.removeHeadOption()).getOrElse((None, refusedForLocality, -1))
  }

  override def prepareLaunchingTask(
      executor: String,
      host: String,
      index: Int,
      locality: TaskLocality,
      speculative: Boolean,
      cpus: Int,
      amounts: Amounts,
      now: Long): TaskDescription = {
    val task =
      super.prepareLaunchingTask(executor, host, index, locality, speculative, cpus, amounts, now)
    gangSeats.remove(index).foreach(scheduler.seated(task.taskId, _))
    task
  }

  private def plan(): Unit = {
    undealt.clear()
    refusedForLocality = false
    if (!isZombie && (if (isBarrier) gangWaits else anyWaits)) {
      ledger.admitOnly(plannedRound.offers.iterator.filter(suits).map(_.executorId))
      val claims = new Claims
      try if (isBarrier) planGang(claims) else planTasks(claims)
      finally claims.giveBack()
    }
  }

  private def suits(offer: WorkerOffer): Boolean =
    profiles.canBeScheduled(set.resourceProfileId, offer.resourceProfileId)

  private def gangWaits: Boolean = taskInfos.isEmpty && barrierPendingLaunchTasks.isEmpty

  /** Spark's list keeps tasks that have started, and is cleaned from its end by whoever reads it. */
  private def anyWaits: Boolean = {
    val listed = pendingTasks.all
    while (listed.lastOption.exists(task => copiesRunning(task) > 0 || successful(task))) {
      listed.dropRightInPlace(1)
    }
    listed.nonEmpty || speculatableTasks.nonEmpty
  }

  private def planTasks(claims: Claims): Unit = {
    var full = false
    while (!full && !isZombie && anyWaits) {
      ledger.take(need, 1).headOption match {
        case None => full = true
        case Some(seat) =>
          if (!claims.claim(seat).exists(fill(seat, _))) {
            ledger.release(seat)
            ledger.dismiss(seat.executor)
          }
      }
    }
  }

  private def fill(seat: Seat, amounts: Amounts): Boolean = {
    val host = plannedRound.offerOf(seat.executor).host
    val answer =
      try super.resourceOffer(seat.executor, host, plannedLevel, need.cpus, amounts)
      catch {
        // Spark has aborted the stage, but must still be told of the tasks that have started.
        case _: TaskNotSerializableException => (None, false, -1)
      }
    refusedForLocality |= answer._2
    for (task <- answer._1) {
      scheduler.seated(task.taskId, seat)
      deal(seat, answer)
    }
    answer._1.isDefined
  }

  /** Partition n gets the gang's seat n, whatever it prefers. */
  private def planGang(claims: Claims): Unit = {
    val seats = ledger.take(need, numTasks)
    val amounts = seats.map(claims.claim)
    val short = seats.zip(amounts).collect { case (seat, None) => seat.executor }
    if (short.nonEmpty) {
      seats.foreach(ledger.release)
      claims.giveBack()
      short.foreach(ledger.dismiss)
      planGang(claims)
    } else {
      for ((seat, index) <- seats.zip(tasks.indices.sortBy(tasks(_).partitionId))) {
        val host = plannedRound.offerOf(seat.executor).host
        barrierPendingLaunchTasks(index) = BarrierPendingLaunchTask(
          seat.executor, host, index, TaskLocality.ANY, claims.of(seat))
        gangSeats(index) = seat
        deal(seat, (Some(null), false, index))
      }
    }
  }

  private def deal(seat: Seat, answer: Answer): Unit =
    undealt.getOrElseUpdate(seat.executor, mutable.Queue.empty) += answer

  /**
   * Tries a plan on Spark's own accounts, which round differently and know resources other than
   * GPUs. Spark then has room for every task that is dealt, and takes the amounts again itself.
   */
  private class Claims {
    private val held = mutable.Map.empty[Seat, Amounts]

    private def accounts(seat: Seat) = plannedRound.offerOf(seat.executor).resources

    def of(seat: Seat): Amounts = held(seat)

    def claim(seat: Seat): Option[Amounts] = {
      val others: Option[Amounts] =
        if (needsOthers) accounts(seat).assignAddressesCustomResources(profile) else Some(Map.empty)
      val gpus = seat.gpus.map(_ -> amountPerGpu).toMap
      others.map(rest => if (gpus.isEmpty) rest else rest.updated(GPU, gpus)).filter { amounts =>
        try {
          accounts(seat).acquire(amounts)
          held(seat) = amounts
          true
        } catch {
          case _: SparkException => false
        }
      }
    }

    def giveBack(): Unit = {
      for ((seat, amounts) <- held) accounts(seat).release(amounts)
      held.clear()
    }
  }
}
