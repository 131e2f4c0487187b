#!/usr/bin/env bash
# Makes this directory: reports/published/make.sh US8K_3FOLD URBANSOUND8K.CSV
# US8K_3FOLD is the copy that docs/findings.md describes. Stored runs of the current revision are not made again.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
run() { bench run --results "$here/results" "$@"; }
# Each of these audits finds a leak, and so exits with 1.
audit() { bench audit --json "$@" || [ $? = 1 ]; }

bench data fetch esc10
bench data fetch esc50
cheap=(--method memoriser --method forest --method hf:openai/whisper-tiny)
bilinear=(--method bilinear-dd --method bilinear-rd)
run --data esc10 --data esc50 --profile paper "${bilinear[@]}"
run --data esc10 --data esc50 "${cheap[@]}"
run --data esc10 --split official --all
run --data esc50 --method esresnet
# This one needs a GPU.
run --data esc10 --split official --profile paper --method esresnet --set precision=auto
run --data esc50 --split grouped --profile paper "${cheap[@]}"
run --data esc50 --split grouped --group uploader --profile paper "${cheap[@]}" "${bilinear[@]}"
audit esc50 --group uploader >"$here/audit-esc50.json"
audit "$2" >"$here/audit-urbansound8k.json"

cd "$(dirname "$1")"
audit --train us8k-3fold --test esc50 >"$here/audit-us8k-3fold-esc50.json"
run --data us8k-3fold --split grouped --method memoriser --method forest --method lmcnet --method esresnet
run --data us8k-3fold --split no-overlap --method memoriser
run --data us8k-3fold --split inferred --method memoriser --method forest
run --data us8k-3fold --all
bench report --results "$here/results" --out "$here"
