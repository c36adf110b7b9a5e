#!/bin/sh
# The stages that trained champion: 185M steps. Run it again to go on.
#
# Each stage starts from the one before. The policy.npz of each size's last stage is shipped in
# agents/networks/weights/, as champion2.npz and so on. docs/shipped-bots.md gives the reasons.
set -e

stage() {
  name=$1; shift
  fourkind train --auto-resume --out runs/champion/$name --recipe quick --gamma 0.999 "$@"
}

GREEDY="--opponent greedy" BLOCKER="--opponent blocker" SELF="--opponent self"
HEURISTICS="$GREEDY --opponent counter $BLOCKER"
ALL="--policy rank --optimizer adam --barrier 0.4 --past-share 0 --threads 1"
SHORT="$ALL --num-envs 1024 --batch-size 2048"
POLISH="--learning-rate 1e-3 --ent-coef 0.001 --final-ent-coef 0"
LONG="$ALL $POLISH --num-envs 256 --n-steps 256 --batch-size 4096 --gae-lambda 0.99"

stage one-1 --policy rank --optimizer adam --players 1 --steps 6M \
  --barrier 0.2 --ent-coef 0.01 --final-ent-coef 0 --gamma 1 --max-rounds 200 --threads 1

stage two-1 $HEURISTICS $BLOCKER $SELF $SELF $SELF $SELF --steps 70M --depth 2 \
  $SHORT --learning-rate 3e-3 --ent-coef 0.012 --final-ent-coef 0.001
stage two-2 --init runs/champion/two-1 \
  $GREEDY $HEURISTICS $BLOCKER $SELF $SELF $SELF $SELF --steps 6M --seed 2 \
  $SHORT $POLISH --gamma 0.9998 --gae-lambda 0.7
stage two-3 --init runs/champion/two-2 \
  $GREEDY $GREEDY $BLOCKER $BLOCKER $BLOCKER --steps 10M --seed 3 \
  $LONG --gamma 0.9997 --unfinished-cost 1
stage two-4 --init runs/champion/two-3 \
  $GREEDY $GREEDY $HEURISTICS $SELF $SELF $SELF --steps 10M --seed 4 \
  $LONG --gamma 0.9999

stage three-1 --policy rank --optimizer adam --players 3 --steps 8M --depth 2 \
  --barrier 0.4 --ent-coef 0.02 --final-ent-coef 0.01 --threads 1
stage three-2 --players 3 --init runs/champion/three-1 \
  $GREEDY $GREEDY $HEURISTICS $BLOCKER $SELF --steps 50M \
  $SHORT --learning-rate 3e-3 --ent-coef 0.01 --final-ent-coef 0

stage four-1 --players 4 --init runs/champion/three-2 \
  $GREEDY $GREEDY $HEURISTICS $BLOCKER $SELF --steps 25M \
  $SHORT --learning-rate 2e-3 --ent-coef 0.008 --final-ent-coef 0
