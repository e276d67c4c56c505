"""`flixlab predict`, as a user of Surprise would write it: ALGORITHM TRAIN PAIRS."""

import sys
from pathlib import Path

import surprise

if __name__ == "__main__":
    algorithm, train, pairs = sys.argv[1:]
    reader = surprise.Reader(line_format="user item rating timestamp", sep="\t")
    model = getattr(surprise, algorithm)(verbose=False)
    model.fit(surprise.Dataset.load_from_file(train, reader).build_full_trainset())
    print("user,item,prediction")
    for line in Path(pairs).read_text().splitlines():
        user, item = line.split()[:2]
        print(f"{user},{item},{model.predict(user, item).est:.4f}")
