#include "status_server.hpp"

#include <charconv>
#include <mutex>
#include <thread>
#include <utility>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>

#include <accelsched/error.hpp>

namespace accelsched::kube {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;

tcp::endpoint endpoint_at(const std::string& address) {
  const std::size_t colon = address.rfind(':');
  std::string host = address.substr(0, colon);
  std::erase_if(host, [](char letter) { return letter == '[' || letter == ']'; });
  std::uint16_t port = 0;
  const char* const end = address.data() + address.size();
  const auto [stop, error] = std::from_chars(address.data() + (colon + 1), end, port);
  if (colon == std::string::npos || error != std::errc{} || stop != end)
    throw InvalidInput("'" + address + "' is not like 0.0.0.0:8080");
  return {asio::ip::make_address(host.empty() ? "0.0.0.0" : host), port};
}

}  // namespace

class StatusServer::Listener {
 public:
  explicit Listener(const tcp::endpoint& endpoint) : acceptor_(context_, endpoint) {
    accept();
    thread_ = std::thread{[this] { context_.run(); }};
  }
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener() {
    context_.stop();
    thread_.join();
  }

  void publish(std::string metrics, bool is_ready) {
    const std::scoped_lock lock{mutex_};
    metrics_ = std::move(metrics);
    is_ready_ = is_ready;
    published_at_ = Clock::now();
  }

 private:
  using Clock = std::chrono::steady_clock;

  /// One request and its answer. A client that dawdles is cut off.
  struct Exchange {
    tcp::socket socket;
    asio::steady_timer deadline{socket.get_executor(), std::chrono::seconds{10}};
    boost::beast::flat_buffer buffer{};
    http::request<http::empty_body> request{};
    http::response<http::string_body> response{};
  };

  void accept() {
    acceptor_.async_accept([this](boost::system::error_code error, tcp::socket socket) {
      if (!error) serve(std::make_shared<Exchange>(Exchange{std::move(socket)}));
      accept();
    });
  }

  void serve(const std::shared_ptr<Exchange>& exchange) {
    exchange->deadline.async_wait(
        [weak = std::weak_ptr{exchange}](boost::system::error_code /*error*/) {
          if (const auto late = weak.lock()) late->socket.cancel();
        });
    http::async_read(exchange->socket, exchange->buffer, exchange->request,
                     [this, exchange](boost::system::error_code error, std::size_t /*size*/) {
                       if (error) return;
                       exchange->response = answer(std::string(exchange->request.target()));
                       http::async_write(exchange->socket, exchange->response,
                                         [exchange](boost::system::error_code /*error*/,
                                                    std::size_t /*size*/) {});
                     });
  }

  http::response<http::string_body> answer(const std::string& target) {
    const std::scoped_lock lock{mutex_};
    const bool is_alive = Clock::now() < published_at_ + std::chrono::minutes{2};
    http::response<http::string_body> response{http::status::ok, 11, "ok\n"};
    if (target == "/metrics") {
      response.body() = metrics_;
    } else if (target != "/healthz" && target != "/readyz") {
      response = {http::status::not_found, 11, "there are /metrics, /healthz and /readyz\n"};
    } else if (!is_alive || (target == "/readyz" && !is_ready_)) {
      response = {http::status::service_unavailable, 11,
                  is_alive ? "not in touch with the API server\n" : "stuck\n"};
    }
    response.set(http::field::content_type, "text/plain; version=0.0.4");
    response.keep_alive(false);
    response.prepare_payload();
    return response;
  }

  asio::io_context context_;
  tcp::acceptor acceptor_;
  std::mutex mutex_;
  std::string metrics_;
  bool is_ready_ = false;
  Clock::time_point published_at_ = Clock::now();
  std::thread thread_;
};

StatusServer::StatusServer(const std::string& address) {
  try {
    listener_ = std::make_unique<Listener>(endpoint_at(address));
  } catch (const boost::system::system_error& error) {
    throw InvalidInput("cannot listen on " + address + ": " + error.code().message());
  }
}

StatusServer::~StatusServer() = default;

void StatusServer::publish(std::string metrics, bool is_ready) {
  listener_->publish(std::move(metrics), is_ready);
}

}  // namespace accelsched::kube
