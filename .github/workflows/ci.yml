name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    # Debian, because Ubuntu's chromium package only installs a snap. The image has the oldest Node that Tiller supports.
    container:
      image: node:20-bookworm
      # --privileged: the tests mount a small disk, and make namespaces with unshare and bwrap.
      # --init: an orphan that nothing reaps would look like a process that Tiller failed to end.
      # --shm-size: Docker's default of 64 MB is too little for Chromium.
      options: --privileged --init --shm-size 1g
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      # The runner's user owns the checkout, and the tests run git in it as root.
      - run: git config --system --add safe.directory "$GITHUB_WORKSPACE"
      # .ci/run fetches the Dart SDK, Gitea and JupyterLab with it.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: .ci/run
