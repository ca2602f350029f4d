package org.apache.spark.scheduler.accelsched

import java.nio.ByteBuffer
import java.util.{Properties, Random}

import scala.collection.mutable

import org.apache.spark._
import org.apache.spark.resource.{ResourceAmountUtils, ResourceProfile}
import org.apache.spark.scheduler._
import org.apache.spark.util.AccumulatorV2

/** In seconds. A cycle is one task finishing and the next launching. */
private case class Timings(fill: Double, cycle: Double, firstBarrier: Double, nextBarrier: Double)

private case class Work(executors: Int, barrierTasks: Int) {
  val slots: Int = executors * 8
}

private case class BarePartition(index: Int) extends Partition

/**
 * The work of stage_scheduler_side.cpp, done by a TaskSchedulerImpl. Whatever Spark does outside
 * that class is left out or untimed: the backend, the DAG scheduler, making tasks and offers, and
 * fetching results.
 */
private class SparkSide(sc: SparkContext) {
  private val binary = sc.broadcast(Array.emptyByteArray)
  private val metrics = SparkEnv.get.closureSerializer.newInstance()
    .serialize(executor.TaskMetrics.registered).array()

  def measure(work: Work, newScheduler: SparkContext => TaskSchedulerImpl): Timings = {
    val (fill, cycle) = driving(work, newScheduler) { driver =>
      (driver.start(stage(0, 2 * work.slots, barrier = false), work.slots), driver.cycle())
    }
    val barriers = driving(work, newScheduler) { driver =>
      for (id <- 0 to 1) yield {
        val taken = driver.start(stage(id, work.barrierTasks, barrier = true), work.barrierTasks)
        driver.finishAll()
        taken
      }
    }
    Timings(fill, cycle, barriers(0), barriers(1))
  }

  /** Seconds to serialise one task, which Spark does as part of each launch. */
  def serialisation(work: Work): Double = {
    val serializer = SparkEnv.get.closureSerializer.newInstance()
    val tasks = stage(0, work.slots, barrier = false).tasks
    seconds(tasks.foreach(serializer.serialize(_))) / tasks.length
  }

  private def seconds(work: => Unit): Double = {
    val start = System.nanoTime()
    work
    (System.nanoTime() - start) / 1e9
  }

  private def stage(id: Int, count: Int, barrier: Boolean): TaskSet = {
    val properties = new Properties
    val artifacts = JobArtifactSet.getActiveOrDefault(sc)
    val tasks = Array.tabulate[Task[_]](count) { index =>
      new ResultTask[Int, Int](id, 0, binary, BarePartition(index), count, Nil, index, artifacts,
        properties, metrics, isBarrier = barrier)
    }
    new TaskSet(tasks, id, 0, 0, properties, ResourceProfile.DEFAULT_RESOURCE_PROFILE_ID, None)
  }

  private def driving[T](work: Work, make: SparkContext => TaskSchedulerImpl)(run: Driver => T): T = {
    val scheduler = make(sc)
    val deaf = new DAGScheduler(sc, scheduler) {
      override def executorAdded(executor: String, host: String): Unit = ()
      override def taskStarted(task: Task[_], info: TaskInfo): Unit = ()
      override def taskEnded(task: Task[_], reason: TaskEndReason, result: Any,
          updates: Seq[AccumulatorV2[_, _]], peaks: Array[Long], info: TaskInfo): Unit = ()
    }
    // Stopping it stops the scheduler.
    try run(new Driver(scheduler, work.executors)) finally deaf.stop()
  }

  private class Driver(scheduler: TaskSchedulerImpl, executors: Int) {
    private val running = mutable.ArrayBuffer.empty[TaskDescription]
    private val nothing = ByteBuffer.allocate(0)
    private val result =
      new DirectTaskResult[Int](SparkEnv.get.serializer.newInstance().serialize(0), Nil, Array.empty[Long])
    result.value()

    scheduler.initialize(new SchedulerBackend {
      override def start(): Unit = ()
      override def stop(): Unit = ()
      override def reviveOffers(): Unit = ()
      override def defaultParallelism(): Int = 1
      override def maxNumConcurrentTasks(profile: ResourceProfile): Int = executors * 8
      override def getTaskThreadDump(task: Long, executor: String) = None
    })
    scheduler.taskResultGetter.stop()
    scheduler.taskResultGetter = new TaskResultGetter(sc.env, scheduler) {
      override def enqueueSuccessfulTask(set: TaskSetManager, task: Long, data: ByteBuffer): Unit =
        scheduler.handleSuccessfulTask(set, task, result)
    }
    launch(idleOffers(), 0)

    def start(stage: TaskSet, expected: Int): Double = {
      val offers = idleOffers()
      System.gc()
      seconds {
        scheduler.submitTasks(stage)
        launch(offers, expected)
      }
    }

    /** As the real backend does, it offers only the executor whose task has finished. */
    def cycle(): Double = {
      val rounds = running.length
      val random = new Random(rounds.toLong)
      val times = for (_ <- 0 until rounds) yield {
        val at = random.nextInt(rounds)
        val task = running(at)
        running(at) = running.last
        running.dropRightInPlace(1)
        val freed = IndexedSeq(offer(task.executorId, task.cpus, task.resources("gpu").keySet))
        seconds {
          scheduler.statusUpdate(task.taskId, TaskState.FINISHED, nothing)
          launch(freed, 1)
        }
      }
      times.sum / rounds
    }

    def finishAll(): Unit = {
      running.foreach(task => scheduler.statusUpdate(task.taskId, TaskState.FINISHED, nothing))
      running.clear()
    }

    private def launch(offers: IndexedSeq[WorkerOffer], expected: Int): Unit = {
      val before = running.length
      scheduler.resourceOffers(offers, offers.length == executors).foreach(running ++= _)
      val launched = running.length - before
      if (launched != expected) throw new SparkException(s"$launched tasks launched, not $expected")
    }

    private def idleOffers() = (0 until executors).map(at => offer(at.toString, 32, _ => true))

    private def offer(executor: String, cores: Int, isFree: String => Boolean): WorkerOffer = {
      val whole = ResourceAmountUtils.ONE_ENTIRE_RESOURCE
      val gpus = (0 until 8).map(_.toString).map(gpu => gpu -> (if (isFree(gpu)) whole else 0L))
      WorkerOffer(executor, s"host$executor", cores, Some(s"host$executor:1"),
        new ExecutorResourcesAmounts(Map("gpu" -> gpus.toMap)))
    }
  }
}
