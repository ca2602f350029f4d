package org.apache.spark.scheduler.accelsched;

/**
 * The calls of native.c. Bad input throws IllegalArgumentException, and any other error
 * IllegalStateException. A ledger is for one thread at a time.
 */
final class Native {
  static {
    System.loadLibrary("accelsched_jni");
  }

  private Native() {}

  /** Merges one host's saved outputs of nvidia-smi. */
  static native long readListing(String[] paths);

  static native void freeListing(long listing);

  static native long open(String policy);

  static native void close(long ledger);

  /** The listing, unless it is 0, gives the links between the GPUs. */
  static native long addNode(
      long ledger, String name, String host, int cores, String[] gpus, long listing);

  /** Also releases what it held. */
  static native void loseNode(long ledger, long node);

  /**
   * Applies the updates, and then places tasks that each take `share` of `gpus` devices.
   *
   * <p>An update is a node; 1 if it is cordoned; a count of allocations to release, and those; its
   * busy cores; and a count of its GPUs, and the busy billionths of each.
   *
   * <p>The result has, for each update, the allocation that stands for what is busy, or 0. Then each
   * task has its allocation, its node and its devices' positions. Single tasks are placed until one
   * does not fit. A gang is placed whole, on the fewest hosts, and gets no allocations.
   */
  static native long[] place(
      long ledger, long[] updates, int tasks, boolean isGang, int cpus, int gpus, double share);

  static native long nodeCount(long ledger);
}
