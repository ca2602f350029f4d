package org.apache.spark.scheduler.accelsched

import java.io.File

import scala.collection.mutable

/**
 * Each host's saved outputs of nvidia-smi, since Spark tells the driver only the GPUs' addresses.
 * All are read at once, so that a bad file stops the application from starting.
 */
private class Listings(folder: Option[String]) extends AutoCloseable {
  private val byHost = mutable.Map.empty[String, Long]

  try {
    for (root <- folder; host <- entries(new File(root))) {
      byHost(host.getName) = Native.readListing(entries(host).map(_.getPath))
    }
  } catch {
    case error: IllegalArgumentException =>
      close()
      throw new IllegalArgumentException(s"${Listings.Key}: ${error.getMessage}")
  }

  private def entries(folder: File): Array[File] = {
    val found = Option(folder.listFiles()).getOrElse(
      throw new IllegalArgumentException(s"$folder is not a folder that can be read"))
    val visible = found.filterNot(_.isHidden).sorted
    if (visible.isEmpty) throw new IllegalArgumentException(s"$folder is empty")
    visible
  }

  /** Empty if no folder was given. Throws if one was, and it does not cover the host. */
  def of(host: String): Option[Long] = folder.map { root =>
    byHost.get(host).orElse(byHost.get("default")).getOrElse(
      throw new IllegalArgumentException(s"$root has neither '$host' nor 'default'"))
  }

  override def close(): Unit = {
    byHost.values.foreach(Native.freeListing)
    byHost.clear()
  }
}

private object Listings {
  val Key = "spark.accelsched.listings"
}
