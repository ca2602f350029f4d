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

  /** Adds it cordoned. The listing, unless it is 0, gives the links between the GPUs. */
  static native long addNode(
      long ledger, String name, String host, int cores, String[] gpus, long listing);

  /** Also releases what it held. */
  static native void loseNode(long ledger, long node);

  static native void setCordoned(long ledger, long node, boolean cordoned);

  /**
   * Places and commits that many tasks, on the fewest hosts, or returns null. Each takes `share` of
   * `gpus` devices, and comes back as its allocation, its node and its devices' positions.
   */
  static native long[] take(long ledger, int tasks, int cpus, int gpus, double share);

  static native void release(long ledger, long allocation);

  /** The numbers of nodes and of allocations. */
  static native long[] counts(long ledger);
}
