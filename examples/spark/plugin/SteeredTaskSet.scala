package org.apache.spark.scheduler.accelsched

import scala.collection.mutable

import org.apache.spark.TaskNotSerializableException
import org.apache.spark.resource.ResourceProfile
import org.apache.spark.resource.ResourceUtils.GPU
import org.apache.spark.scheduler._
import org.apache.spark.scheduler.TaskLocality.TaskLocality

/**
 * A stage's tasks, placed by accelsched.
 *
 * accelsched proposes each seat, and Spark's own `resourceOffer` picks a task for it or declines:
 * that keeps delay scheduling, exclusions, retries and speculation. The answers are dealt out later,
 * as Spark asks about their executors.
 */
private class SteeredTaskSet(scheduler: SteeredScheduler, ledger: Ledger, set: TaskSet, failures: Int)
  extends TaskSetManager(scheduler, set, failures, scheduler.healthTrackerOpt) {

  /** The task, which is null in a barrier stage; whether locality refused the offer; its index. */
  private type Answer = (Option[TaskDescription], Boolean, Int)

  private val profiles = scheduler.sc.resourceProfileManager
  private val profile = profiles.resourceProfileFromId(set.resourceProfileId)
  private val need = Need(
    ResourceProfile.getTaskCpusOrDefaultForProfile(profile, scheduler.conf),
    profile.taskResources.get(GPU).fold(0.0)(_.amount))
  private val needsOthers = profile.getCustomTaskResources().keys.exists(_ != GPU)
  /** By the id of an executor's profile. */
  private val suitedProfiles = mutable.LongMap.empty[Boolean]

  private val undealt = mutable.HashMap.empty[String, mutable.Queue[Answer]]
  private var refusedForLocality = false

  /** Spark skips a set that has no pending task, and must not skip one that has answers for it. */
  override def isSchedulable: Boolean = undealt.nonEmpty || super.isSchedulable

  override def resourceOffer(
      executor: String,
      host: String,
      level: TaskLocality,
      cpus: Int,
      sparksChoice: Amounts): Answer =
    if (!scheduler.isSteering) {
      super.resourceOffer(executor, host, level, cpus, sparksChoice)
    } else undealt.get(executor) match {
      case Some(answers) =>
        if (answers.length == 1) undealt -= executor
        answers.dequeue()
      case None => (None, refusedForLocality, -1)
    }

  /** Places all that it can, at each level of locality in turn. */
  def plan(round: Round): Unit = {
    refusedForLocality = false
    if (isBarrier) {
      if (!isZombie && taskInfos.isEmpty && search(round, TaskLocality.ANY) >= numTasks) planGang(round)
    } else {
      for (level <- myLocalityLevels if anyWaits) planTasks(round, level, search(round, level))
    }
  }

  /** Spark's list keeps tasks that have started, and is cleaned from its end by whoever reads it. */
  private def anyWaits: Boolean = {
    val listed = pendingTasks.all
    while (listed.nonEmpty && (copiesRunning(listed.last) > 0 || successful(listed.last))) {
      listed.dropRightInPlace(1)
    }
    !isZombie && (listed.nonEmpty || speculatableTasks.nonEmpty)
  }

  /** Narrows the ledger to the executors worth asking about. Returns the most that they could run. */
  private def search(round: Round, level: TaskLocality): Long = {
    val chosen = mutable.ArrayBuffer.empty[Executor]
    var slots = 0L
    for (executor <- round.executors) {
      if (executor.free.cores >= need.cpus && suits(executor.offer) && isNear(executor.offer, level)) {
        chosen += executor
        slots += executor.free.cores / need.cpus
      }
    }
    if (slots > 0) ledger.beginSearch(chosen)
    slots
  }

  private def suits(offer: WorkerOffer): Boolean = suitedProfiles.getOrElseUpdate(
    offer.resourceProfileId.toLong,
    profiles.canBeScheduled(set.resourceProfileId, offer.resourceProfileId))

  private def isNear(offer: WorkerOffer, level: TaskLocality): Boolean = {
    def isListedIn(lists: PendingTasksByLocality) = lists.forExecutor.contains(offer.executorId) ||
      (level == TaskLocality.NODE_LOCAL && lists.forHost.contains(offer.host))
    level > TaskLocality.NODE_LOCAL || isListedIn(pendingTasks) || isListedIn(pendingSpeculatableTasks)
  }

  /** One native call does, unless Spark declines an executor and its seats must go elsewhere. */
  private def planTasks(round: Round, level: TaskLocality, slots: Long): Unit = {
    var mayFindMore = slots > 0
    while (mayFindMore && anyWaits) {
      val waiting = math.max(numTasks - tasksSuccessful - runningTasks, 1) + speculatableTasks.size
      val wanted = math.min(waiting.toLong, slots).toInt
      val seats = ledger.propose(need, wanted, isGang = false)
      var wasDeclined = false
      for (seat <- seats if !ledger.isInSearch(seat.executor) || !fill(round, seat, level)) {
        ledger.dismiss(seat.executor)
        wasDeclined = true
      }
      // With fewer seats than it asked for, the ledger has proposed all the room that there is.
      mayFindMore = seats.length == wanted && (wasDeclined || wanted < slots)
    }
  }

  private def fill(round: Round, seat: Seat, level: TaskLocality): Boolean =
    claim(seat).exists { amounts =>
      val offer = seat.executor.offer
      val answer =
        try super.resourceOffer(offer.executorId, offer.host, level, need.cpus, amounts)
        catch {
          // Spark has aborted the stage, but must still be told of the tasks that have started.
          case _: TaskNotSerializableException => (None, false, -1)
        }
      if (answer._1.isDefined) deal(round, seat, answer) else giveBack(seat, amounts)
      if (answer._2 && !refusedForLocality) {
        refusedForLocality = true
        round.show(seat.executor, need.cpus)
      }
      answer._1.isDefined
    }

  /** Partition n gets the gang's seat n, whatever it prefers. */
  private def planGang(round: Round): Unit = {
    val seats = ledger.propose(need, numTasks, isGang = true)
    val claims = seats.map(claim)
    if (claims.contains(None)) {
      for ((seat, claimed) <- seats.zip(claims)) {
        claimed.fold(ledger.dismiss(seat.executor))(giveBack(seat, _))
      }
      planGang(round)
    } else if (seats.nonEmpty) {
      val indexes = tasks.indices.sortBy(tasks(_).partitionId)
      for (at <- seats.indices) {
        val offer = seats(at).executor.offer
        barrierPendingLaunchTasks(indexes(at)) = BarrierPendingLaunchTask(
          offer.executorId, offer.host, indexes(at), TaskLocality.ANY, claims(at).get)
        deal(round, seats(at), (Some(null), false, indexes(at)))
      }
    }
  }

  private def deal(round: Round, seat: Seat, answer: Answer): Unit = {
    undealt.getOrElseUpdate(seat.executor.offer.executorId, mutable.Queue.empty) += answer
    round.show(seat.executor, need.cpus)
  }

  /** Nothing if Spark, which rounds differently and knows more than GPUs, would find no room. */
  private def claim(seat: Seat): Option[Amounts] = {
    val executor = seat.executor
    if (!executor.free.fits(need, seat.devices)) return None
    val others: Option[Amounts] = if (needsOthers) claimOthers(executor.offer) else Some(Map.empty)
    others.map { amounts =>
      executor.free.take(need, seat.devices, 1)
      val gpus = seat.devices.foldLeft(Map.empty[String, Long]) { (taken, device) =>
        taken.updated(executor.addresses(device), need.amount)
      }
      if (gpus.isEmpty) amounts else amounts.updated(GPU, gpus)
    }
  }

  private def claimOthers(offer: WorkerOffer): Option[Amounts] = {
    val others = offer.resources.assignAddressesCustomResources(profile).map(_ - GPU)
    others.foreach(offer.resources.acquire)
    others
  }

  private def giveBack(seat: Seat, amounts: Amounts): Unit = {
    seat.executor.free.take(need, seat.devices, -1)
    seat.executor.offer.resources.release(amounts - GPU)
  }
}
