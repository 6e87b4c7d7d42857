// kiln-onnx: turns an ONNX model into a header that holds a kiln kernel.
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "node.hpp"
#include "options.hpp"
#include "translate.hpp"
#include "write_header.hpp"

namespace importer {
namespace {

namespace fs = std::filesystem;

/// A file that is written under another name, and appears whole or not at all.
class pending_file {
public:
    explicit pending_file(const fs::path& path)
        : path_(path), draft_(join(path.string(), ".", getpid(), ".part")) {
        require(!fs::exists(path) || fs::is_regular_file(path), "cannot write ", quote(path.string()),
                ": it is not a plain file");
    }
    pending_file(const pending_file&) = delete;
    pending_file& operator=(const pending_file&) = delete;
    ~pending_file() {
        std::error_code ignored;
        fs::remove(draft_, ignored);
    }

    void write(const std::string& text) const {
        std::ofstream file(draft_, std::ios::binary);
        file << text;
        file.close();
        require(file.good(), "cannot write ", quote(path_.string()), ": ", std::strerror(errno));
    }
    void publish() const { fs::rename(draft_, path_); }

private:
    fs::path path_, draft_;
};

void import_model(const options& given) {
    const fs::path header_path = given.header;
    const fs::path weights_path = fs::path(header_path).replace_extension(".weights.hpp");
    const std::string included = weights_path.filename().string();
    if (included.find_first_of("\"\\\n\r") != std::string::npos)
        throw usage_error(quote(included) + " cannot be named in an #include");
    // With the arguments swapped, or the same twice, a model would be lost.
    std::error_code absent;
    if (header_path.extension() == ".onnx" || fs::equivalent(given.model, header_path, absent))
        throw usage_error(quote(given.header) + " is a model, not the header to write");

    model source = read_model(given.model);
    bind_inputs(given, source);
    program code;
    translate(source, code);

    const pending_file header(header_path), weights(weights_path);
    header.write(model_header(code, given.space, included));
    weights.write(weights_header(code, given.space));
    weights.publish();
    header.publish();
}

int report(const std::exception& error, int status) {
    std::cerr << "kiln-onnx: " << error.what() << (status == 2 ? "\nTry --help.\n" : "\n");
    return status;
}

}  // namespace
}  // namespace importer

int main(int argc, char** argv) {
    using namespace importer;
    try {
        const options given = parse_options({argv + 1, argv + argc});
        if (given.wants_help) {
            std::cout << usage;
        } else if (given.wants_operators) {
            for (const auto& [name, row] : operators()) std::cout << name << '\n';
        } else {
            import_model(given);
        }
        return 0;
    } catch (const usage_error& error) {
        return report(error, 2);
    } catch (const unsupported& error) {
        return report(error, 3);
    } catch (const std::exception& error) {
        return report(error, 1);
    }
}
