#include <google/protobuf/stubs/logging.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <fstream>
#include <set>

#include "read_attribute.hpp"

namespace importer {
namespace {

namespace fs = std::filesystem;

void parse(const std::string& path, google::protobuf::MessageLite& message, const char* what) {
    std::ifstream file(path, std::ios::binary);
    require(file.is_open(), "cannot read ", quote(path), ": ", std::strerror(errno));
    const google::protobuf::LogSilencer one_message_is_enough;
    require(message.ParseFromIstream(&file), quote(path), " is damaged, or is not an ONNX ", what);
}

bool is_inside(const fs::path& folder, const fs::path& path) {
    return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first == folder.end();
}

/// Links are followed, but not out of the model's folder. If the model is itself a link, as in Hugging Face's
/// cache, the folder that it leads to is the model's too.
fs::path external_path(const std::string& location, const fs::path& file) {
    const fs::path relative = fs::path(location).lexically_normal();
    const std::string subject = "external data " + quote(location);
    require(!location.empty() && location.find('\0') == std::string::npos && relative.is_relative() &&
                *relative.begin() != "..",
            subject, " is not in the model's folder");
    const fs::path folder = fs::canonical(fs::absolute(file).parent_path());
    std::error_code problem;
    fs::path path = fs::canonical(folder / relative, problem);
    require(!problem, "cannot read ", subject, ": ", problem.message());
    require(is_inside(folder, path) || is_inside(fs::canonical(file).parent_path(), path), subject,
            " is not in the model's folder");
    require(fs::is_regular_file(path), subject, " is not a plain file");
    return path;
}

std::string read_external(const onnx::TensorProto& proto, const fs::path& file, index wanted) {
    std::map<std::string, std::string> fields = {{"offset", "0"}, {"length", join(wanted)}};
    for (const auto& entry : proto.external_data()) fields[entry.key()] = entry.value();
    const auto number = [&](const char* key) {
        const std::string& text = fields[key];
        index n = -1;
        const char* end = std::from_chars(text.data(), text.data() + text.size(), n).ptr;
        require(end == text.data() + text.size() && n >= 0, "tensor ", quote(proto.name()), " has the ", key,
                " ", quote(text));
        return n;
    };
    const index offset = number("offset"), length = number("length");
    const fs::path path = external_path(fields["location"], file);
    require(length <= static_cast<index>(fs::file_size(path)) - offset, "external data ",
            quote(fields["location"]), " is cut short: it ends before tensor ", quote(proto.name()), " does");
    std::string bytes(length, '\0');
    std::ifstream stream(path, std::ios::binary);
    require(stream.seekg(offset).read(bytes.data(), length).good(), "cannot read external data ",
            quote(fields["location"]));
    return bytes;
}

array read_numbers(const onnx::TensorProto& proto, const fs::path& file) {
    array result{static_cast<element>(proto.data_type()), {proto.dims().begin(), proto.dims().end()}, {}};
    require(proto.data_type() > 0, "tensor ", quote(proto.name()), " has no element type");
    if (!is_supported(result.type)) refuse("type ", onnx_name(result.type), " is not supported");
    if (proto.has_segment()) refuse("a tensor in segments is not supported");

    const auto push_all = [&](const auto& numbers) {
        for (const auto n : numbers) {
            if constexpr (std::is_integral_v<decltype(n)>) {
                result.push_bits(result.type == element::boolean ? n != 0 : n);
            } else {
                result.push_real(n);
            }
        }
    };
    const index wanted = count_of(result.shape) * bytes_of(result.type);
    if (proto.data_location() == onnx::TensorProto::EXTERNAL) {
        result.bytes = read_external(proto, file, wanted);
    } else if (proto.has_raw_data()) {
        result.bytes = proto.raw_data();
    } else {
        switch (result.type) {
            case element::f32: push_all(proto.float_data()); break;
            case element::f64: push_all(proto.double_data()); break;
            case element::i64: push_all(proto.int64_data()); break;
            case element::u32:
            case element::u64: push_all(proto.uint64_data()); break;
            default: push_all(proto.int32_data());
        }
    }
    if (result.type == element::boolean)
        for (char& byte : result.bytes) byte = static_cast<char>(byte != 0);
    require(std::ssize(result.bytes) == wanted, "tensor ", quote(proto.name()), " of shape ",
            braced(result.shape), " has ", result.bytes.size(), " bytes of data, not ", wanted);
    return result;
}

/// A refusal is kept, to be reported with all the others.
std::shared_ptr<const array> try_numbers(const onnx::TensorProto& proto, const fs::path& file,
                                         std::string& refusal) {
    try {
        return std::make_shared<array>(read_numbers(proto, file));
    } catch (const unsupported& error) {
        refusal = error.what();
        return nullptr;
    }
}

model_tensor read_declaration(const onnx::ValueInfoProto& proto) {
    model_tensor result;
    result.name = proto.name();
    const onnx::TypeProto& type = proto.type();
    if (!type.has_tensor_type()) {
        const char* kind = type.has_sequence_type()        ? "sequence"
                           : type.has_map_type()           ? "map"
                           : type.has_optional_type()      ? "optional"
                           : type.has_sparse_tensor_type() ? "sparse_tensor"
                           : type.has_opaque_type()        ? "opaque"
                                                           : nullptr;
        if (kind != nullptr) result.refusal = join("type ", kind, " is not supported");
        return result;
    }
    result.type = static_cast<element>(type.tensor_type().elem_type());
    if (result.type != element{} && !is_supported(result.type))
        result.refusal = join("type ", onnx_name(result.type), " is not supported");
    if (type.tensor_type().has_shape()) {
        result.shape.emplace();
        for (const auto& dim : type.tensor_type().shape().dim()) {
            result.extent_names.push_back(dim.dim_param());
            result.shape->push_back(dim.has_dim_value() && dim.dim_value() >= 0 ? dim.dim_value() : -1);
        }
    }
    return result;
}

std::string domain_of(const std::string& given) { return given == "ai.onnx" ? "" : given; }

model_node read_node(const onnx::NodeProto& proto, const fs::path& file) {
    model_node node{domain_of(proto.domain()),
                    proto.op_type(),
                    proto.name(),
                    {proto.input().begin(), proto.input().end()},
                    {proto.output().begin(), proto.output().end()},
                    {}};
    for (const auto& each : proto.attribute())
        require(node.attributes.emplace(each.name(), read_attribute(each, file)).second, "node ",
                quote(node.name), " has attribute ", quote(each.name()), " twice");
    return node;
}

model read_graph(const onnx::GraphProto& graph, const fs::path& path) {
    model result;
    for (const auto& each : graph.initializer()) {
        model_tensor& tensor = result.initializers.emplace_back();
        tensor.name = each.name();
        tensor.data = try_numbers(each, path, tensor.refusal);
    }
    for (const auto& each : graph.sparse_initializer())
        result.initializers.push_back(
            {each.values().name(), {}, {}, {}, "type sparse_tensor is not supported"});

    std::set<std::string> initialized;
    for (const model_tensor& each : result.initializers) initialized.insert(each.name);
    for (const auto& each : graph.input())
        if (!initialized.contains(each.name())) result.inputs.push_back(read_declaration(each));
    for (const auto& each : graph.output()) result.outputs.push_back(read_declaration(each));
    for (const auto& each : graph.node()) result.nodes.push_back(read_node(each, path));
    return result;
}

}  // namespace

attribute read_attribute(const onnx::AttributeProto& proto, const fs::path& file) {
    attribute result;
    result.kind = proto.type();
    switch (proto.type()) {
        case onnx::AttributeProto::INT: result.integers.push_back(proto.i()); break;
        case onnx::AttributeProto::INTS:
            result.integers.assign(proto.ints().begin(), proto.ints().end());
            break;
        case onnx::AttributeProto::FLOAT: result.reals.push_back(proto.f()); break;
        case onnx::AttributeProto::FLOATS:
            result.reals.assign(proto.floats().begin(), proto.floats().end());
            break;
        case onnx::AttributeProto::STRING: result.text = proto.s(); break;
        case onnx::AttributeProto::TENSOR:
            result.tensor = try_numbers(proto.t(), file, result.refusal);
            break;
        case onnx::AttributeProto::STRINGS:
            result.texts.assign(proto.strings().begin(), proto.strings().end());
            break;
        case onnx::AttributeProto::GRAPH:
            result.graph = std::make_shared<model>(read_graph(proto.g(), file));
            break;
        default: break;
    }
    if (!proto.ref_attr_name().empty()) result.refusal = "a reference to another attribute is not supported";
    return result;
}

array read_tensor(const std::string& path) {
    onnx::TensorProto proto;
    parse(path, proto, "tensor");
    return read_numbers(proto, path);
}

model read_model(const std::string& path) {
    onnx::ModelProto proto;
    parse(path, proto, "model");
    // A file that ends between two fields still parses.
    const onnx::GraphProto& graph = proto.graph();
    require(graph.output_size() > 0, quote(path), " is damaged, or is not an ONNX model: it has no outputs");
    require(proto.opset_import_size() > 0 || proto.ir_version() == 1 || proto.ir_version() == 2, quote(path),
            " is damaged: it names no opset");

    model result = read_graph(graph, path);
    result.opset = proto.opset_import_size() == 0 ? 1 : 0;
    for (const auto& opset : proto.opset_import())
        if (domain_of(opset.domain()).empty()) result.opset = std::max(result.opset, opset.version());
    return result;
}

}  // namespace importer
