"""`flixlab compare`, as a user of LensKit would write it: REPEATS PROCESSES RATINGS."""

import sys

import pandas as pd
from lenskit import batch, topn_pipeline
from lenskit.als import BiasedMFScorer
from lenskit.basic import BiasScorer
from lenskit.data import ItemListCollection, from_interactions_df
from lenskit.knn import ItemKNNScorer
from lenskit.metrics import NDCG, RunAnalysis
from lenskit.splitting import sample_records

LENGTH, TEST_SHARE, HIT = 10, 0.1, 4


def scores(path: str, repeats: int, processes: int) -> pd.DataFrame:
    frame = pd.read_csv(path, sep="\t", names=["user_id", "item_id", "rating"], usecols=range(3))
    data, rows = from_interactions_df(frame), []
    for repeat in range(repeats):
        split = sample_records(data, round(TEST_SHARE * len(frame)), rng=repeat)
        test = split.test_df
        liked = test.loc[test["rating"] >= HIT, ["user_id", "item_id"]]
        hits = ItemListCollection.from_df(liked, "user_id")
        scorers = {
            "bias": BiasScorer(damping={"user": 15, "item": 10}),
            "mf": BiasedMFScorer(user_embeddings="prefer"),
            "item_knn": ItemKNNScorer(max_nbrs=40),
        }
        for name, scorer in scorers.items():
            pipeline = topn_pipeline(scorer, predicts_ratings=True, n=LENGTH)
            pipeline.train(split.train)
            guesses = batch.predict(pipeline, split.test, n_jobs=processes).to_df()
            errors = guesses["score"].clip(1, 5) - guesses["rating"]
            lists = batch.recommend(pipeline, hits.keys(), LENGTH, n_jobs=processes)
            analysis = RunAnalysis()
            analysis.add_metric(NDCG(LENGTH))
            ndcg = analysis.measure(lists, hits).list_metrics().to_numpy().mean()
            rows += [(name, "rmse", (errors**2).mean() ** 0.5), (name, f"ndcg@{LENGTH}", ndcg)]
    table = pd.DataFrame(rows, columns=["model", "metric", "value"])
    return table.groupby(["model", "metric"], sort=False).mean()


if __name__ == "__main__":
    scores(sys.argv[3], int(sys.argv[1]), int(sys.argv[2])).to_csv(sys.stdout)
