"""A little of all that the labs ask of Spark, so that the `archive` learns which classes load."""

from pyspark.sql import functions as F

from shufflelab.engines.spark.lifecycle import engine

_QUERY = """
    SELECT word, total, row_number() OVER (PARTITION BY initial ORDER BY total DESC) AS rank
    FROM (
        SELECT lower(word) AS word, substring(word, 1, 1) AS initial, sum(n) AS total
        FROM words WHERE word NOT LIKE '%.%' GROUP BY 1, 2
    )
    ORDER BY rank, word LIMIT 10
"""


def main() -> None:
    running = engine(master="local[2]", hive=True)
    spark, folder = running.spark, running.settings.folder
    (folder / "text").write_text("to be or\nnot to be\n")
    lines = spark.read.text(str(folder / "text"))
    words = lines.select(F.explode(F.split("value", " ")).alias("word"), F.lit(1).alias("n"))
    words.write.partitionBy("n").parquet(str(folder / "words"))
    words = spark.read.parquet(str(folder / "words")).cache()
    words.createTempView("words")
    spark.sql(_QUERY).toPandas()
    others = spark.createDataFrame([("be", 1.0)], "word STRING, weight DOUBLE")
    listed = words.join(others.hint("merge"), "word").groupBy("word").agg(F.collect_list("weight"))
    list(listed.join(F.broadcast(others), "word").distinct().orderBy("word").toLocalIterator())
    spark.sparkContext.parallelize([("be", 1)], 1).reduceByKey(max).collect()
    spark.stop()
    running.process.communicate()  # the JVM writes the archive as it ends, once its input closes


if __name__ == "__main__":
    main()
