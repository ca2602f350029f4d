package org.apache.spark.scheduler

package object accelsched {
  /** By resource, then address, in Spark's units. */
  private[accelsched] type Amounts = Map[String, Map[String, Long]]
}
