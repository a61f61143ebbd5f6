# CPU:  docker build -t crossview .
# CUDA: docker build -t crossview --build-arg TORCH=cu130 .
FROM python:3.12-slim

# PyTorch's CUDA wheels bring their own libraries, so one base image serves both.
ARG TORCH=cpu
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PYTHONUNBUFFERED=1

WORKDIR /source
COPY requirements.txt .
RUN grep '^torch' requirements.txt > torch.txt \
 && pip install -r torch.txt --index-url "https://download.pytorch.org/whl/${TORCH}" \
 && pip install -r requirements.txt

COPY pyproject.toml README.md LICENSE ./
COPY crossview crossview
COPY app app
COPY model_zoo model_zoo
COPY assets assets
COPY docs docs
RUN pip install --no-deps . && useradd --uid 1000 --create-home --home-dir /data crossview && mkdir /datasets

# The project and the weights both live under the home folder.
USER crossview
ENV XDG_DATA_HOME=/data
# Besides the project, accounts may use only what is mounted here.
ENV CROSSVIEW_ALLOW=/datasets
WORKDIR /data
VOLUME /data
EXPOSE 7860
ENTRYPOINT ["crossview"]
CMD ["serve", "--host", "0.0.0.0", "--port", "7860"]
