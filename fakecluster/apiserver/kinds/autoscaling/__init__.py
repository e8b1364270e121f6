"""HorizontalPodAutoscalers, in both versions."""
