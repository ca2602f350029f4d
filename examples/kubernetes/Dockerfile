# From the repository's root: docker build -f examples/kubernetes/Dockerfile -t IMAGE .

FROM debian:12 AS build
WORKDIR /source
COPY CMakeLists.txt dev ./
RUN ./dev install
COPY include include
COPY src src
RUN cmake -S . -B build -G Ninja -DACCELSCHED_INSTALL=OFF -DACCELSCHED_BUILD_TESTS=OFF \
      -DACCELSCHED_BUILD_EXAMPLES=OFF -DACCELSCHED_BUILD_BENCHMARKS=OFF \
 && cmake --build build --target accelsched_kube

FROM debian:12-slim
RUN apt-get update \
 && apt-get install -y --no-install-recommends libcurl4 libicu72 libpugixml1v5 libyaml-cpp0.7 zlib1g \
 && rm -rf /var/lib/apt/lists/*
COPY --from=build /source/build/bin/accelsched-kube /usr/local/bin/
COPY --from=build /usr/share/doc/libboost1.74-dev/copyright /usr/share/doc/accelsched/LICENSE.boost
COPY --from=build /usr/share/doc/libcli11-dev/copyright /usr/share/doc/accelsched/LICENSE.cli11
COPY --from=build /usr/share/doc/libeigen3-dev/copyright /usr/share/doc/accelsched/LICENSE.eigen
COPY --from=build /usr/share/doc/libfmt-dev/copyright /usr/share/doc/accelsched/LICENSE.fmt
COPY --from=build /usr/share/doc/nlohmann-json3-dev/copyright /usr/share/doc/accelsched/LICENSE.json
COPY --from=build /usr/share/doc/librange-v3-dev/copyright /usr/share/doc/accelsched/LICENSE.range-v3
COPY LICENSE src/NOTICES /usr/share/doc/accelsched/
USER 65532:65532
ENTRYPOINT ["accelsched-kube"]
