<?xml version="1.0" encoding="UTF-8"?>
<!-- The thumbnailer's types that shared-mime-info does not define in every supported version. -->
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="model/x-ply">
    <comment>PLY 3D model</comment>
    <magic><match type="string" offset="0" value="ply\n"/><match type="string" offset="0" value="ply\r\n"/></magic>
    <glob pattern="*.ply"/>
  </mime-type>
  <mime-type type="application/x-amf">
    <comment>AMF 3D model</comment>
    <glob pattern="*.amf"/>
  </mime-type>
  <mime-type type="application/x-fbx">
    <comment>FBX 3D model</comment>
    <magic><match type="string" offset="0" value="Kaydara FBX Binary"/></magic>
    <glob pattern="*.fbx"/>
  </mime-type>
  <mime-type type="model/vnd.collada+xml">
    <comment>COLLADA 3D model</comment>
    <sub-class-of type="application/xml"/>
    <glob pattern="*.dae"/>
  </mime-type>
</mime-info>
