# The image for `schedcore manifests` and for Karmada's: docker build -t schedcore:0.1.0 .
# It holds schedcore and what that imports, and nothing of the test harness.
ARG BASE=python:3.13-slim

FROM ${BASE} AS build
COPY pyproject.toml README.md NOTICE /source/
COPY schedcore /source/schedcore
RUN pip install --no-cache-dir --no-deps --root /installed /source \
  && find /installed -path '*/bin/*' ! -name schedcore -delete

FROM ${BASE}
# tests/test_packaging.py keeps this list equal to schedcore's imports, with the bounds of pyproject.toml.
RUN pip install --no-cache-dir \
  "aiohttp>=3.12" \
  "click>=8.2" \
  "grpcio>=1.66" \
  "kubernetes>=33.1" \
  "msgspec>=0.19" \
  "prometheus-client>=0.20" \
  "protobuf>=5.28" \
  "python-socks>=2.5" \
  "PyYAML>=6.0.1" \
  "yarl>=1.17"
COPY --from=build /installed /
# Karmada's manifests and chart call these paths in the place of the entry point.
RUN printf '#!/bin/sh\nexec schedcore descheduler "$@"\n' > /bin/karmada-descheduler \
  && printf '#!/bin/sh\nexec schedcore estimator "$@"\n' > /bin/karmada-scheduler-estimator \
  && chmod 755 /bin/karmada-descheduler /bin/karmada-scheduler-estimator
USER 65532
ENTRYPOINT ["schedcore"]
