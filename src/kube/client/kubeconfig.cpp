#include "kubeconfig.hpp"

#include <cstdlib>

#include <yaml-cpp/yaml.h>

#include <accelsched/io/files.hpp>

namespace accelsched::kube {
namespace {

namespace fs = std::filesystem;

std::string setting(const YAML::Node& map, const std::string& key) {
  return map[key] && !map[key].IsNull() ? map[key].as<std::string>() : "";
}

/// The `kind` of this name, from the list of those.
YAML::Node entry_named(const YAML::Node& config, const std::string& kind, const std::string& name) {
  for (const YAML::Node& entry : config[kind + 's']) {
    if (setting(entry, "name") == name && entry[kind]) return entry[kind];
  }
  throw InvalidInput("it has no " + kind + " '" + name + "'");
}

/// Given in the kubeconfig, or in a file beside it.
std::string pem_of(const YAML::Node& map, const std::string& key, const fs::path& folder) {
  if (const std::string data = setting(map, key + "-data"); !data.empty()) {
    const std::vector<unsigned char> bytes = YAML::DecodeBase64(data);
    if (bytes.empty()) throw InvalidInput(key + "-data is not base64");
    return {bytes.begin(), bytes.end()};
  }
  return setting(map, key).empty() ? "" : io::read_text(folder / setting(map, key)).text;
}

Connection connection_in(const YAML::Node& config, const fs::path& folder) {
  const YAML::Node context = entry_named(config, "context", setting(config, "current-context"));
  const YAML::Node cluster = entry_named(config, "cluster", setting(context, "cluster"));
  const YAML::Node user = entry_named(config, "user", setting(context, "user"));
  Connection connection{.server = setting(cluster, "server"),
                        .authority = pem_of(cluster, "certificate-authority", folder),
                        .proxy = setting(cluster, "proxy-url"),
                        .token = setting(user, "token"),
                        .certificate = pem_of(user, "client-certificate", folder),
                        .key = pem_of(user, "client-key", folder)};
  if (!setting(user, "tokenFile").empty())
    connection.token_file = folder / setting(user, "tokenFile");
  if (!setting(context, "namespace").empty())
    connection.home_namespace = setting(context, "namespace");
  while (connection.server.ends_with('/')) connection.server.pop_back();
  if (!connection.server.starts_with("https://") ||
      cluster["insecure-skip-tls-verify"].as<bool>(false))
    throw InvalidInput(
        "the server must be reached by verified TLS; give an https address and its "
        "certificate-authority");
  if (cluster["tls-server-name"] || user["as"])
    throw InvalidInput("tls-server-name and impersonation are not supported");
  if (connection.token.empty() && connection.token_file.empty() && connection.certificate.empty())
    throw InvalidInput(
        "the user has no token and no client certificate, and plug-ins are not run; see `kubectl "
        "create token`");
  return connection;
}

}  // namespace

std::string read_line(const fs::path& path) {
  const std::string text = io::read_text(path).text;
  return text.substr(0, text.find_first_of("\r\n"));
}

Connection read_kubeconfig(const fs::path& path) {
  const io::TextFile file = io::read_text(path);
  try {
    return connection_in(YAML::Load(file.text), path.parent_path());
  } catch (const YAML::Exception& error) {
    // The parser's own words can quote the file.
    throw io::FileError(file.name, static_cast<std::size_t>(error.mark.line + 1), 0,
                        "is not a kubeconfig");
  } catch (const io::FileError&) {
    throw;
  } catch (const InvalidInput& error) {
    throw io::FileError(file.name, error.what());
  }
}

Connection read_service_account(const fs::path& folder) {
  const char* const host = std::getenv("KUBERNETES_SERVICE_HOST");
  const char* const port = std::getenv("KUBERNETES_SERVICE_PORT");
  if (host == nullptr || port == nullptr)
    throw InvalidInput("this is not in a pod, so give --kubeconfig");
  const bool is_ipv6 = std::string_view{host}.find(':') != std::string_view::npos;
  return {.server = std::string(is_ipv6 ? "https://[" : "https://") + host +
                    (is_ipv6 ? "]:" : ":") + port,
          .authority = io::read_text(folder / "ca.crt").text,
          .token_file = folder / "token",
          .home_namespace = read_line(folder / "namespace")};
}

}  // namespace accelsched::kube
