"""The tasks as other tools take them: OpenReward, Inspect, trainers and lm-eval."""
