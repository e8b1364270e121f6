# The image of FakeClusterContainer, which gathers this file's context from the installed packages.
ARG BASE=python:3.13-slim
FROM ${BASE}
COPY requirements.txt /app/
RUN pip install --no-cache-dir --requirement /app/requirements.txt
COPY . /app
WORKDIR /app
RUN python -m compileall -q .
USER 65532
EXPOSE 6443
ENTRYPOINT ["python", "-m", "fakecluster", "serve", "--host=0.0.0.0", "--port=6443", "--kubeconfig=/tmp/kubeconfig"]
