"""The API group autoscaling: HorizontalPodAutoscalers, in v1 and v2."""
