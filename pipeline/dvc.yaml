# The stages of every study. `dvc repro` runs the default study, through ../dvc.yaml.
# Another runs as `dvc repro pipeline/dvc.yaml:report@netflix`, or `flixlab run netflix`.
vars:
  - ../params.yaml

stages:
  # Checks all of params.yaml before DVC deletes any output. Its own output never changes.
  settings:
    wdir: ..
    cmd: python -m flixlab stage settings
    deps:
      - own_models.py
      - params.yaml
    outs:
      - data/processed/settings.checked: {cache: false}

  data:
    foreach: ${studies}
    do:
      wdir: ..
      cmd: python -m flixlab stage data ${key}
      deps:
        - data/processed/settings.checked
        - ${item.folder}
        - requirements.lock
        - src/flixlab/data
        - src/flixlab/study
      params:
        - seed
        - studies.${key}
        - preprocessing
      outs:
        - data/processed/${key}/data: {cache: false}

  01_eda:
    foreach: ${studies}
    do:
      wdir: ..
      cmd: python -m flixlab stage 01_eda ${key}
      deps:
        - notebooks/01_eda.ipynb
        - data/processed/${key}/data
        - requirements.lock
        - src/flixlab/blas.py
        - src/flixlab/data
        - src/flixlab/errors.py
        - src/flixlab/evaluation
        - src/flixlab/experiments/eda
        - src/flixlab/models/base.py
        - src/flixlab/models/biases.py
        - src/flixlab/models/memory.py
        - src/flixlab/models/registry.py
        - src/flixlab/models/top_n.py
        - src/flixlab/progress.py
        - src/flixlab/reporting/__init__.py
        - src/flixlab/reporting/charts.py
        - src/flixlab/reporting/style.py
        - src/flixlab/reporting/tables.py
        - src/flixlab/study
      params:
        - seed
        - studies.${key}
      outs:
        - reports/${key}/notebooks/01_eda.ipynb: {cache: false}
        - reports/${key}/figures/01_eda: {cache: false}
        - reports/${key}/tables/01_eda: {cache: false}

  02_preprocessing:
    foreach: ${studies}
    do:
      wdir: ..
      cmd: python -m flixlab stage 02_preprocessing ${key}
      deps:
        - notebooks/02_preprocessing.ipynb
        - data/processed/${key}/data
        - requirements.lock
        - src/flixlab/blas.py
        - src/flixlab/data
        - src/flixlab/errors.py
        - src/flixlab/evaluation
        - src/flixlab/experiments/preprocessing
        - src/flixlab/models/base.py
        - src/flixlab/models/baselines.py
        - src/flixlab/models/biases.py
        - src/flixlab/models/memory.py
        - src/flixlab/models/registry.py
        - src/flixlab/models/top_n.py
        - src/flixlab/progress.py
        - src/flixlab/reporting/__init__.py
        - src/flixlab/reporting/charts.py
        - src/flixlab/reporting/style.py
        - src/flixlab/reporting/tables.py
        - src/flixlab/study
      params:
        - seed
        - studies.${key}
        - lists
        - preprocessing
        - models.global_mean
        - models.bias
      outs:
        - reports/${key}/notebooks/02_preprocessing.ipynb: {cache: false}
        - reports/${key}/figures/02_preprocessing: {cache: false}
        - reports/${key}/tables/02_preprocessing: {cache: false}
        - data/processed/${key}/02_preprocessing: {cache: false}

  03_knn:
    foreach: ${studies}
    do:
      wdir: ..
      cmd: python -m flixlab stage 03_knn ${key}
      deps:
        - notebooks/03_knn.ipynb
        - data/processed/${key}/data
        - requirements.lock
        - src/flixlab/blas.py
        - src/flixlab/data
        - src/flixlab/errors.py
        - src/flixlab/evaluation
        - src/flixlab/experiments/neighbours
        - src/flixlab/experiments/overlap.py
        - src/flixlab/models/base.py
        - src/flixlab/models/baselines.py
        - src/flixlab/models/biases.py
        - src/flixlab/models/centring.py
        - src/flixlab/models/clusters
        - src/flixlab/models/knn
        - src/flixlab/models/memory.py
        - src/flixlab/models/registry.py
        - src/flixlab/models/top_n.py
        - src/flixlab/progress.py
        - src/flixlab/reporting/__init__.py
        - src/flixlab/reporting/charts.py
        - src/flixlab/reporting/style.py
        - src/flixlab/reporting/tables.py
        - src/flixlab/study
      params:
        - seed
        - studies.${key}
        - lists
        - neighbours
        - models.user_knn
        - models.item_knn
        - models.kmeans
        - models.genre_clusters
      outs:
        - reports/${key}/notebooks/03_knn.ipynb: {cache: false}
        - reports/${key}/figures/03_knn: {cache: false}
        - reports/${key}/tables/03_knn: {cache: false}
        - data/processed/${key}/03_knn: {cache: false}

  04_svd_trp:
    foreach: ${studies}
    do:
      wdir: ..
      cmd: python -m flixlab stage 04_svd_trp ${key}
      deps:
        - notebooks/04_svd_trp.ipynb
        - data/processed/${key}/data
        - requirements.lock
        - src/flixlab/blas.py
        - src/flixlab/data
        - src/flixlab/errors.py
        - src/flixlab/evaluation
        - src/flixlab/experiments/trp
        - src/flixlab/models/base.py
        - src/flixlab/models/biases.py
        - src/flixlab/models/factors.py
        - src/flixlab/models/memory.py
        - src/flixlab/models/registry.py
        - src/flixlab/models/svd.py
        - src/flixlab/models/top_n.py
        - src/flixlab/progress.py
        - src/flixlab/reporting/__init__.py
        - src/flixlab/reporting/charts.py
        - src/flixlab/reporting/style.py
        - src/flixlab/reporting/tables.py
        - src/flixlab/study
        - src/flixlab/titles
      params:
        - seed
        - studies.${key}
        - lists
        - trp
        - models.svd
      outs:
        - reports/${key}/notebooks/04_svd_trp.ipynb: {cache: false}
        - reports/${key}/figures/04_svd_trp: {cache: false}
        - reports/${key}/tables/04_svd_trp: {cache: false}
        - data/processed/${key}/04_svd_trp: {cache: false}

  05_sgd_mf:
    foreach: ${studies}
    do:
      wdir: ..
      cmd: python -m flixlab stage 05_sgd_mf ${key}
      deps:
        - notebooks/05_sgd_mf.ipynb
        - data/processed/${key}/data
        - requirements.lock
        - src/flixlab/blas.py
        - src/flixlab/data
        - src/flixlab/errors.py
        - src/flixlab/evaluation
        - src/flixlab/experiments/factorization
        - src/flixlab/models/base.py
        - src/flixlab/models/baselines.py
        - src/flixlab/models/biases.py
        - src/flixlab/models/factors.py
        - src/flixlab/models/lanes.py
        - src/flixlab/models/memory.py
        - src/flixlab/models/registry.py
        - src/flixlab/models/sgd
        - src/flixlab/models/stars.py
        - src/flixlab/models/surprise_models.py
        - src/flixlab/models/top_n.py
        - src/flixlab/progress.py
        - src/flixlab/reporting/charts.py
        - src/flixlab/reporting/style.py
        - src/flixlab/reporting/tables.py
        - src/flixlab/study
      params:
        - seed
        - studies.${key}
        - lists
        - factorization
        - models.sgd_mf
      outs:
        - reports/${key}/notebooks/05_sgd_mf.ipynb: {cache: false}
        - reports/${key}/figures/05_sgd_mf: {cache: false}
        - reports/${key}/tables/05_sgd_mf: {cache: false}
        - data/processed/${key}/05_sgd_mf: {cache: false}

  06_surprise_svd:
    foreach: ${studies}
    do:
      wdir: ..
      cmd: python -m flixlab stage 06_surprise_svd ${key}
      deps:
        - notebooks/06_surprise_svd.ipynb
        - data/processed/${key}/data
        - requirements.lock
        - src/flixlab/blas.py
        - src/flixlab/data
        - src/flixlab/errors.py
        - src/flixlab/evaluation
        - src/flixlab/experiments/factorization
        - src/flixlab/experiments/surprise_study
        - src/flixlab/models/base.py
        - src/flixlab/models/baselines.py
        - src/flixlab/models/biases.py
        - src/flixlab/models/factors.py
        - src/flixlab/models/lanes.py
        - src/flixlab/models/memory.py
        - src/flixlab/models/ranking
        - src/flixlab/models/registry.py
        - src/flixlab/models/sgd
        - src/flixlab/models/stars.py
        - src/flixlab/models/surprise_models.py
        - src/flixlab/models/top_n.py
        - src/flixlab/progress.py
        - src/flixlab/reporting/charts.py
        - src/flixlab/reporting/style.py
        - src/flixlab/reporting/tables.py
        - src/flixlab/study
      params:
        - seed
        - studies.${key}
        - lists
        - surprise
        - models.surprise_svd
        - models.surprise_svdpp
        - models.surprise_nmf
        - factorization
      outs:
        - reports/${key}/notebooks/06_surprise_svd.ipynb: {cache: false}
        - reports/${key}/figures/06_surprise_svd: {cache: false}
        - reports/${key}/tables/06_surprise_svd: {cache: false}
        - data/processed/${key}/06_surprise_svd: {cache: false}

  07_coclustering:
    foreach: ${studies}
    do:
      wdir: ..
      cmd: python -m flixlab stage 07_coclustering ${key}
      deps:
        - notebooks/07_coclustering.ipynb
        - data/processed/${key}/data
        - requirements.lock
        - src/flixlab/blas.py
        - src/flixlab/data
        - src/flixlab/errors.py
        - src/flixlab/evaluation
        - src/flixlab/experiments/coclustering
        - src/flixlab/experiments/overlap.py
        - src/flixlab/models/base.py
        - src/flixlab/models/baselines.py
        - src/flixlab/models/biases.py
        - src/flixlab/models/centring.py
        - src/flixlab/models/cocluster
        - src/flixlab/models/memory.py
        - src/flixlab/models/registry.py
        - src/flixlab/models/top_n.py
        - src/flixlab/progress.py
        - src/flixlab/reporting/charts.py
        - src/flixlab/reporting/style.py
        - src/flixlab/reporting/tables.py
        - src/flixlab/study
      params:
        - seed
        - studies.${key}
        - lists
        - coclustering
        - models.cocluster
        - models.local_svd
      outs:
        - reports/${key}/notebooks/07_coclustering.ipynb: {cache: false}
        - reports/${key}/figures/07_coclustering: {cache: false}
        - reports/${key}/tables/07_coclustering: {cache: false}
        - data/processed/${key}/07_coclustering: {cache: false}

  08_softset_vs_knn:
    foreach: ${studies}
    do:
      wdir: ..
      cmd: python -m flixlab stage 08_softset_vs_knn ${key}
      deps:
        - notebooks/08_softset_vs_knn.ipynb
        - data/processed/${key}/data
        - requirements.lock
        - src/flixlab/blas.py
        - src/flixlab/data
        - src/flixlab/errors.py
        - src/flixlab/evaluation
        - src/flixlab/experiments/softset
        - src/flixlab/models/base.py
        - src/flixlab/models/biases.py
        - src/flixlab/models/memory.py
        - src/flixlab/models/registry.py
        - src/flixlab/models/top_n.py
        - src/flixlab/progress.py
        - src/flixlab/reporting/__init__.py
        - src/flixlab/reporting/charts.py
        - src/flixlab/reporting/style.py
        - src/flixlab/reporting/tables.py
        - src/flixlab/study
        - src/flixlab/titles
      params:
        - seed
        - studies.${key}
        - lists
        - softset
      outs:
        - reports/${key}/notebooks/08_softset_vs_knn.ipynb: {cache: false}
        - reports/${key}/figures/08_softset_vs_knn: {cache: false}
        - reports/${key}/tables/08_softset_vs_knn: {cache: false}

  09_stronger_models:
    foreach: ${studies}
    do:
      wdir: ..
      cmd: python -m flixlab stage 09_stronger_models ${key}
      deps:
        - notebooks/09_stronger_models.ipynb
        - data/processed/${key}/data
        - own_models.py
        - requirements.lock
        - src/flixlab/blas.py
        - src/flixlab/data
        - src/flixlab/errors.py
        - src/flixlab/evaluation
        - src/flixlab/experiments/stronger
        - src/flixlab/models/base.py
        - src/flixlab/models/baselines.py
        - src/flixlab/models/bayes
        - src/flixlab/models/biases.py
        - src/flixlab/models/blend
        - src/flixlab/models/centring.py
        - src/flixlab/models/clusters
        - src/flixlab/models/factors.py
        - src/flixlab/models/knn
        - src/flixlab/models/lanes.py
        - src/flixlab/models/memory.py
        - src/flixlab/models/ranking
        - src/flixlab/models/registry.py
        - src/flixlab/models/top_n.py
        - src/flixlab/progress.py
        - src/flixlab/reporting/charts.py
        - src/flixlab/reporting/style.py
        - src/flixlab/reporting/tables.py
        - src/flixlab/study
      params:
        - seed
        - studies.${key}
        - lists
        - models.bayes_mf
        - models.blend
        - models.popularity
        - models.ease
        - models.ials
        - models.rank_blend
        - own_models
      outs:
        - reports/${key}/notebooks/09_stronger_models.ipynb: {cache: false}
        - reports/${key}/figures/09_stronger_models: {cache: false}
        - reports/${key}/tables/09_stronger_models: {cache: false}
        - data/processed/${key}/09_stronger_models: {cache: false}

  10_comparison:
    foreach: ${studies}
    do:
      wdir: ..
      cmd: python -m flixlab stage 10_comparison ${key}
      deps:
        - notebooks/10_comparison.ipynb
        - data/processed/${key}/data
        - data/processed/${key}/02_preprocessing
        - data/processed/${key}/03_knn
        - data/processed/${key}/04_svd_trp
        - data/processed/${key}/05_sgd_mf
        - data/processed/${key}/06_surprise_svd
        - data/processed/${key}/07_coclustering
        - data/processed/${key}/09_stronger_models
        - requirements.lock
        - src/flixlab/blas.py
        - src/flixlab/data
        - src/flixlab/errors.py
        - src/flixlab/evaluation
        - src/flixlab/experiments/comparison
        - src/flixlab/models/base.py
        - src/flixlab/models/biases.py
        - src/flixlab/models/memory.py
        - src/flixlab/models/registry.py
        - src/flixlab/models/top_n.py
        - src/flixlab/progress.py
        - src/flixlab/reporting/__init__.py
        - src/flixlab/reporting/charts.py
        - src/flixlab/reporting/rank_charts.py
        - src/flixlab/reporting/style.py
        - src/flixlab/reporting/tables.py
        - src/flixlab/study
      params:
        - seed
        - studies.${key}
        - lists
      outs:
        - reports/${key}/notebooks/10_comparison.ipynb: {cache: false}
        - reports/${key}/figures/10_comparison: {cache: false}
        - reports/${key}/tables/10_comparison: {cache: false}

  11_your_recommendations:
    foreach: ${studies}
    do:
      wdir: ..
      cmd: python -m flixlab stage 11_your_recommendations ${key}
      deps:
        - notebooks/11_your_recommendations.ipynb
        - data/processed/${key}/data
        - requirements.lock
        - src/flixlab/blas.py
        - src/flixlab/data
        - src/flixlab/errors.py
        - src/flixlab/evaluation
        - src/flixlab/experiments/personal
        - src/flixlab/models/base.py
        - src/flixlab/models/bayes
        - src/flixlab/models/biases.py
        - src/flixlab/models/factors.py
        - src/flixlab/models/lanes.py
        - src/flixlab/models/memory.py
        - src/flixlab/models/ranking
        - src/flixlab/models/registry.py
        - src/flixlab/models/storage.py
        - src/flixlab/models/top_n.py
        - src/flixlab/progress.py
        - src/flixlab/reporting/charts.py
        - src/flixlab/reporting/style.py
        - src/flixlab/reporting/tables.py
        - src/flixlab/study
      params:
        - seed
        - studies.${key}
        - lists
        - personal
        - models.popularity
        - models.ease
        - models.ials
        - models.rank_blend
      outs:
        - reports/${key}/notebooks/11_your_recommendations.ipynb: {cache: false}
        - reports/${key}/figures/11_your_recommendations: {cache: false}
        - reports/${key}/tables/11_your_recommendations: {cache: false}
        - data/processed/${key}/11_your_recommendations: {cache: false}

  report:
    foreach: ${studies}
    do:
      wdir: ..
      cmd: python -m flixlab stage report ${key}
      deps:
        - reports/${key}/notebooks/01_eda.ipynb
        - reports/${key}/tables/01_eda
        - reports/${key}/notebooks/02_preprocessing.ipynb
        - reports/${key}/tables/02_preprocessing
        - reports/${key}/notebooks/03_knn.ipynb
        - reports/${key}/tables/03_knn
        - reports/${key}/notebooks/04_svd_trp.ipynb
        - reports/${key}/tables/04_svd_trp
        - reports/${key}/notebooks/05_sgd_mf.ipynb
        - reports/${key}/tables/05_sgd_mf
        - reports/${key}/notebooks/06_surprise_svd.ipynb
        - reports/${key}/tables/06_surprise_svd
        - reports/${key}/notebooks/07_coclustering.ipynb
        - reports/${key}/tables/07_coclustering
        - reports/${key}/notebooks/08_softset_vs_knn.ipynb
        - reports/${key}/tables/08_softset_vs_knn
        - reports/${key}/notebooks/09_stronger_models.ipynb
        - reports/${key}/tables/09_stronger_models
        - reports/${key}/notebooks/10_comparison.ipynb
        - reports/${key}/tables/10_comparison
        - reports/${key}/notebooks/11_your_recommendations.ipynb
        - reports/${key}/tables/11_your_recommendations
        - notebooks
        - own_models.py
        - requirements.lock
        - src/flixlab
      params:
        - seed
        - studies.${key}
        - preprocessing
        - lists
        - neighbours
        - trp
        - factorization
        - surprise
        - coclustering
        - softset
        - personal
        - models
        - own_models
      outs:
        - reports/${key}/index.html: {cache: false}
        - reports/${key}/about.json: {cache: false}
        - reports/${key}/tables/claims.csv: {cache: false}
        - reports/${key}/tables/leaderboard_cost.csv: {cache: false}
        - reports/${key}/figures/accuracy_vs_cost.svg: {cache: false}
        - reports/${key}/notebooks/01_eda.html: {cache: false}
        - reports/${key}/notebooks/02_preprocessing.html: {cache: false}
        - reports/${key}/notebooks/03_knn.html: {cache: false}
        - reports/${key}/notebooks/04_svd_trp.html: {cache: false}
        - reports/${key}/notebooks/05_sgd_mf.html: {cache: false}
        - reports/${key}/notebooks/06_surprise_svd.html: {cache: false}
        - reports/${key}/notebooks/07_coclustering.html: {cache: false}
        - reports/${key}/notebooks/08_softset_vs_knn.html: {cache: false}
        - reports/${key}/notebooks/09_stronger_models.html: {cache: false}
        - reports/${key}/notebooks/10_comparison.html: {cache: false}
        - reports/${key}/notebooks/11_your_recommendations.html: {cache: false}
