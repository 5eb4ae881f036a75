# For a CPU:  docker build -t dcc_perception .
# For CUDA:   docker build -t dcc_perception:cuda --build-arg TORCH=cu130 .
# docs/install.md says which GPUs and drivers each CUDA serves.
FROM ros:jazzy-ros-base
ARG TORCH=cpu
WORKDIR /ws

COPY package.xml requirements.txt requirements-light.txt src/dcc_perception/
RUN apt-get update \
    && apt-get install -y --no-install-recommends python3-venv libgomp1 \
    && rosdep update --rosdistro jazzy \
    && rosdep install -y --rosdistro jazzy --from-paths src --ignore-src \
    && rm -rf /var/lib/apt/lists/*

# torch's CUDA wheels bring their own libraries, so one base image serves both. Jazzy is built on numpy 1.
RUN python3 -m venv --system-site-packages /opt/dcc \
    && /opt/dcc/bin/pip install --no-cache-dir 'torch==2.13.*' \
        --index-url "https://download.pytorch.org/whl/${TORCH}" \
    && /opt/dcc/bin/pip install --no-cache-dir -r src/dcc_perception/requirements.txt \
        'numpy<2' 'setuptools<80'

COPY . src/dcc_perception
RUN . /opt/ros/jazzy/setup.sh && /opt/dcc/bin/python -m colcon build

# Any --user can write ROS's logs and the caches here.
ENV HOME=/tmp
ENTRYPOINT ["/bin/bash", "-c", "source /ws/install/setup.bash && exec \"$@\"", "--"]
CMD ["ros2", "launch", "dcc_perception", "dcc.launch.py"]
