// protoc, with the one generator that the build uses.
#include <google/protobuf/compiler/command_line_interface.h>
#include <google/protobuf/compiler/cpp/generator.h>

int main(int argc, char* argv[]) {
  google::protobuf::compiler::cpp::CppGenerator generator;
  google::protobuf::compiler::CommandLineInterface protoc;
  protoc.RegisterGenerator("--cpp_out", "--cpp_opt", &generator, "C++");
  return protoc.Run(argc, argv);
}
