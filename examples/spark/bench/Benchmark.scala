package org.apache.spark.scheduler.accelsched

import scala.sys.process._

import org.apache.spark.{SparkConf, SparkContext}
import org.apache.spark.scheduler.TaskSchedulerImpl

/**
 * Times Spark's scheduler, `StageScheduler` and the plug-in on the same work, and prints medians.
 * They take turns, so that a busy spell on the machine falls on all alike.
 *
 * Arguments: STAGE_SCHEDULER_SIDE WARM_UPS RUNS BARRIER_TASKS EXECUTORS...
 */
object Benchmark {
  private case class Turn(stock: Timings, native: Timings, plugin: Timings, serialisation: Double)

  def main(arguments: Array[String]): Unit = {
    val numbers = arguments.tail.map(_.toInt)
    val (warmUps, runs) = (numbers(0), numbers(1))
    val works = numbers.drop(3).map(Work(_, numbers(2)))
    val sc = new SparkContext(new SparkConf().setMaster("local[32]").setAppName("benchmark").setAll(Map(
      "spark.driver.host" -> "127.0.0.1",
      "spark.ui.enabled" -> "false",
      "spark.executor.cores" -> "32",
      "spark.executor.resource.gpu.amount" -> "8",
      "spark.task.cpus" -> "4",
      "spark.task.resource.gpu.amount" -> "1")))
    try {
      val spark = new SparkSide(sc)
      def turn(work: Work) = Turn(
        spark.measure(work, new TaskSchedulerImpl(_)),
        native(arguments.head, work),
        spark.measure(work, new SteeredScheduler(_)),
        spark.serialisation(work))
      for (_ <- 1 to warmUps) turn(works.head)
      println("| Executors | Work | Spark | `StageScheduler` | Times faster | " +
        "Without serialising | Spark with the plug-in | Times Spark's |")
      println("|--:|---|--:|--:|--:|--:|--:|--:|")
      for (work <- works) report(work, Seq.fill(runs)(turn(work)))
    } finally {
      sc.stop()
    }
  }

  private def native(program: String, work: Work): Timings = {
    val printed = Seq(program, work.executors.toString, work.barrierTasks.toString).!!
    val seconds = printed.linesIterator.map(_.toDouble).toIndexedSeq
    Timings(seconds(0), seconds(1), seconds(2), seconds(3))
  }

  private def report(work: Work, turns: Seq[Turn]): Unit = {
    def median(of: Turn => Double) = turns.map(of).sorted.apply(turns.length / 2)
    def time(seconds: Double) =
      if (seconds < 1e-4) f"${seconds * 1e6}%.2f µs" else f"${seconds * 1e3}%.2f ms"
    def row(name: String, launches: Int, part: Timings => Double): Unit = {
      val stock = median(turn => part(turn.stock))
      val native = median(turn => part(turn.native))
      val plugin = median(turn => part(turn.plugin))
      val bare = stock - launches * median(_.serialisation)
      println(f"| ${work.executors}%,d | $name | ${time(stock)} | ${time(native)} | " +
        f"${stock / native}%.1f | ${bare / native}%.1f | ${time(plugin)} | ${plugin / stock}%.2f |")
    }
    row("Fill", work.slots, _.fill)
    row("Finish, then launch", 1, _.cycle)
    row("First barrier stage", work.barrierTasks, _.firstBarrier)
    row("Next barrier stage", work.barrierTasks, _.nextBarrier)
  }
}
