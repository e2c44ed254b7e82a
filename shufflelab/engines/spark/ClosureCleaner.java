package org.apache.spark.util;

/**
 * Takes the place of Spark's class of this name, which prepares a user's Scala functions for tasks.
 * That class reads a whole class file at every step of every query. With Python, the only Scala
 * functions are Spark's own, and it never finds anything to change in them.
 */
public final class SparkClosureCleaner$ {
    public static final SparkClosureCleaner$ MODULE$ = new SparkClosureCleaner$();

    public void clean(Object closure, boolean checkSerializable, boolean cleanTransitively) {}

    public boolean clean$default$2() {
        return true;
    }

    public boolean clean$default$3() {
        return true;
    }
}
