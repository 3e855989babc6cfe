# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034
# Shaders that several tests, or tests and the benchmark, use.

# Makes count.comp.spv. Each invocation prints a line, and the first 64 set a word each.
count_shader() {
	shader count.comp "$@" <<-'EOT'
		layout(local_size_x = 64) in;
		void main()
		{
			uint id = gl_GlobalInvocationID.x, count = gl_NumWorkGroups.x * 64;
			debugPrintfEXT("item %u of %u value %f\n", id, count, id * 0.5);
			if (id < 64)
				words[id] = id * id;
		}
	EOT
}

# count_lines INVOCATIONS: what that shader prints.
count_lines() {
	seq 0 $(($1 - 1)) | awk -v count="$1" '{ printf "item %d of %d value %f\n", $1, count, $1 / 2 }'
}

# Makes divergent.comp.spv, in which neighbours leave early, take other branches, and loop for
# different times.
divergent_shader() {
	shader divergent.comp "$@" <<-'EOT'
		layout(local_size_x = 64) in;
		void main()
		{
			uint id = gl_GlobalInvocationID.x;
			if (id % 7 == 3)
				return;
			switch (id % 5 * id % 5) {
			case 0:
				debugPrintfEXT("%u is alone\n", id);
				break;
			case 1:
				for (uint i = 0; i < id % 4; i++)
					debugPrintfEXT("%u turns %u\n", id, i);
				break;
			default:
				if (id % 3 == 0)
					debugPrintfEXT("%u halves to %.1f\n", id, id * 0.5);
			}
		}
	EOT
}

divergent_lines() {
	seq 0 $(($1 - 1)) | awk '
		$1 % 7 == 3 { next }
		$1 * $1 % 5 == 0 { print $1 " is alone"; next }
		$1 * $1 % 5 == 1 { for (i = 0; i < $1 % 4; i++) print $1 " turns " i; next }
		$1 % 3 == 0 { printf "%d halves to %.1f\n", $1, $1 / 2 }'
}

# Makes the pipeline $TRIANGLE, in which each vertex and each pixel prints. With three vertices it
# covers the pixels whose x + y < 8. Its edge cuts through groups of four, which need helpers.
triangle_shaders() {
	shader triangle.vert "$@" <<-'EOT'
		void main()
		{
			gl_Position = vec4(vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 8.5 / 32 - 1, 0, 1);
			debugPrintfEXT("vertex %d of instance %d\n", gl_VertexIndex, gl_InstanceIndex);
		}
	EOT
	shader triangle.frag "$@" <<-'EOT'
		layout(location = 0) out vec4 color;
		void main()
		{
			float slope = dFdx(gl_FragCoord.x * gl_FragCoord.x);
			debugPrintfEXT("pixel %v2u\n", uvec2(gl_FragCoord.xy));
			color = vec4(slope / 255, dFdy(slope + gl_FragCoord.y * 3) / 255, 0, 1);
		}
	EOT
	TRIANGLE=triangle.vert.spv,triangle.frag.spv
}

# Makes the pipeline $PATCHES: the triangle, through tessellation and a geometry shader.
patch_shaders() {
	triangle_shaders "$@"
	shader patch.tesc "$@" <<-'EOT'
		layout(vertices = 3) out;
		void main()
		{
			debugPrintfEXT("control point %d of patch %d\n", gl_InvocationID, gl_PrimitiveID);
			gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
			barrier();
			gl_TessLevelInner[0] = gl_TessLevelOuter[gl_InvocationID] = 1;
		}
	EOT
	shader patch.tese "$@" <<-'EOT'
		layout(triangles) in;
		void main()
		{
			debugPrintfEXT("corner %v3d of patch %d\n", ivec3(gl_TessCoord), gl_PrimitiveID);
			gl_Position = mat3x4(gl_in[0].gl_Position, gl_in[1].gl_Position,
					     gl_in[2].gl_Position) * gl_TessCoord;
		}
	EOT
	shader patch.geom "$@" <<-'EOT'
		layout(triangles, invocations = 2) in;
		layout(triangle_strip, max_vertices = 3) out;
		void main()
		{
			debugPrintfEXT("copy %d of primitive %d\n", gl_InvocationID, gl_PrimitiveIDIn);
			for (int i = 0; i < 3 && gl_InvocationID + gl_PrimitiveIDIn == 0; i++) {
				gl_Position = gl_in[i].gl_Position;
				EmitVertex();
			}
		}
	EOT
	PATCHES=triangle.vert.spv,patch.tesc.spv,patch.tese.spv,patch.geom.spv,triangle.frag.spv
}

# Makes the pipeline $MESH. Only the first task launches meshes, and the first of those has the
# triangle.
mesh_shaders() {
	triangle_shaders "$@"
	shader mesh.task "$@" <<-'EOT'
		#extension GL_EXT_mesh_shader : require
		layout(local_size_x = 2) in;
		void main()
		{
			debugPrintfEXT("task %u.%u\n", gl_WorkGroupID.x, gl_LocalInvocationID.x);
			EmitMeshTasksEXT(gl_WorkGroupID.x == 0 ? 1 : 0, 2, 1);
		}
	EOT
	shader mesh.mesh "$@" <<-'EOT'
		#extension GL_EXT_mesh_shader : require
		layout(local_size_x = 3) in;
		layout(triangles, max_vertices = 3, max_primitives = 1) out;
		void main()
		{
			uint i = gl_LocalInvocationID.x;
			debugPrintfEXT("mesh %u.%u\n", gl_WorkGroupID.y, i);
			SetMeshOutputsEXT(3, 1);
			gl_MeshVerticesEXT[i].gl_Position =
				vec4(vec2(i & 1, i >> 1) * 8.5 / 32 - 1 - 4 * gl_WorkGroupID.y, 0, 1);
			gl_PrimitiveTriangleIndicesEXT[0] = uvec3(0, 1, 2);
		}
	EOT
	MESH=mesh.task.spv,mesh.mesh.spv,triangle.frag.spv
}

ray_shader() {
	{
		printf '%s\n' '#extension GL_EXT_ray_tracing : require' '#line 1'
		cat
	} | shader "$@"
}

# Makes the pipeline $RAYS. A ray's x decides what it meets: the triangle, the box or nothing.
ray_shaders() {
	ray_shader ray.rgen "$@" <<-'EOT'
		layout(binding = 1) uniform accelerationStructureEXT scene;
		layout(location = 0) rayPayloadEXT uint found;
		layout(location = 1) callableDataEXT uint number;
		void main()
		{
			uvec2 id = gl_LaunchIDEXT.xy;
			debugPrintfEXT("ray %v2u starts\n", id);
			traceRayEXT(scene, 0, 255, 0, 1, 0, vec3(id.x + 0.25, 0.25, 0), 0, vec3(0, 0, 1), 9, 0);
			number = found;
			executeCallableEXT(0, 1);
			debugPrintfEXT("ray %v2u ends with %u\n", id, number);
			words[id.y * 3 + id.x] = number;
		}
	EOT
	ray_shader ray.rint "$@" <<-'EOT'
		void main()
		{
			debugPrintfEXT("ray %v2u is in the box\n", gl_LaunchIDEXT.xy);
			reportIntersectionEXT(1.5, 0);
		}
	EOT
	ray_shader ray.rahit "$@" <<-'EOT'
		layout(location = 0) rayPayloadInEXT uint found;
		void main()
		{
			debugPrintfEXT("ray %v2u may hit\n", gl_LaunchIDEXT.xy);
		}
	EOT
	ray_shader ray.rchit "$@" <<-'EOT'
		layout(location = 0) rayPayloadInEXT uint found;
		void main()
		{
			debugPrintfEXT("ray %v2u hits at %.1f\n", gl_LaunchIDEXT.xy, gl_HitTEXT);
			found = 1 + gl_InstanceID;
		}
	EOT
	ray_shader ray.rmiss "$@" <<-'EOT'
		layout(location = 0) rayPayloadInEXT uint found;
		void main()
		{
			debugPrintfEXT("ray %v2u misses\n", gl_LaunchIDEXT.xy);
			found = 3;
		}
	EOT
	ray_shader ray.rcall "$@" <<-'EOT'
		layout(location = 1) callableDataInEXT uint number;
		void main()
		{
			debugPrintfEXT("ray %v2u calls with %u\n", gl_LaunchIDEXT.xy, number);
			number *= 10;
		}
	EOT
	RAYS=ray.rgen.spv,ray.rint.spv,ray.rahit.spv,ray.rchit.spv,ray.rmiss.spv,ray.rcall.spv
}
