# The image for `schedcore manifests`: docker build -t schedcore:0.1.0 .
ARG BASE=python:3.13-slim
FROM ${BASE}
COPY . /source
RUN pip install --no-cache-dir /source && rm -rf /source
USER 65532
ENTRYPOINT ["schedcore"]
