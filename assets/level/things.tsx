<?xml version='1.0' encoding='UTF-8'?>
<tileset version="1.10" name="things" tilewidth="256" tileheight="256" tilecount="30" columns="5" objectalignment="bottomleft">
 <tileoffset x="-96" y="32" />
 <image source="things.png" width="1280" height="1536" />
 <tile id="0" type="Scenery">
  <properties>
   <property name="sprite" type="string" value="oak" />
  </properties>
 </tile>
 <tile id="1" type="Scenery">
  <properties>
   <property name="sprite" type="string" value="oak2" />
  </properties>
 </tile>
 <tile id="2" type="Scenery">
  <properties>
   <property name="sprite" type="string" value="pine" />
  </properties>
 </tile>
 <tile id="3" type="Scenery">
  <properties>
   <property name="sprite" type="string" value="bush" />
  </properties>
 </tile>
 <tile id="4" type="Scenery">
  <properties>
   <property name="sprite" type="string" value="flowers" />
  </properties>
 </tile>
 <tile id="5" type="Scenery">
  <properties>
   <property name="sprite" type="string" value="tuft" />
  </properties>
 </tile>
 <tile id="6" type="Scenery">
  <properties>
   <property name="sprite" type="string" value="reeds" />
  </properties>
 </tile>
 <tile id="7" type="Scenery">
  <properties>
   <property name="sprite" type="string" value="rock" />
  </properties>
 </tile>
 <tile id="8" type="Scenery">
  <properties>
   <property name="sprite" type="string" value="boulder" />
  </properties>
 </tile>
 <tile id="9" type="Scenery">
  <properties>
   <property name="sprite" type="string" value="stump" />
  </properties>
 </tile>
 <tile id="10" type="Scenery">
  <properties>
   <property name="occludes" type="bool" value="true" />
   <property name="sprite" type="string" value="cottage" />
  </properties>
 </tile>
 <tile id="11" type="Scenery">
  <properties>
   <property name="occludes" type="bool" value="true" />
   <property name="sprite" type="string" value="house" />
  </properties>
 </tile>
 <tile id="12" type="Scenery">
  <properties>
   <property name="occludes" type="bool" value="true" />
   <property name="sprite" type="string" value="tower" />
  </properties>
 </tile>
 <tile id="13" type="Scenery">
  <properties>
   <property name="sprite" type="string" value="well" />
  </properties>
 </tile>
 <tile id="14" type="Scenery">
  <properties>
   <property name="sprite" type="string" value="haystack" />
  </properties>
 </tile>
 <tile id="15" type="Scenery">
  <properties>
   <property name="sprite" type="string" value="fence" />
  </properties>
 </tile>
 <tile id="16" type="Scenery">
  <properties>
   <property name="sprite" type="string" value="barrel" />
  </properties>
 </tile>
 <tile id="17" type="Scenery">
  <properties>
   <property name="sprite" type="string" value="chest" />
  </properties>
 </tile>
 <tile id="18" type="Scenery">
  <properties>
   <property name="sprite" type="string" value="bones" />
  </properties>
 </tile>
 <tile id="19" type="Scenery">
  <properties>
   <property name="sprite" type="string" value="pillar" />
  </properties>
 </tile>
 <tile id="20" type="Scenery">
  <properties>
   <property name="sprite" type="string" value="shrine" />
  </properties>
 </tile>
 <tile id="21" type="Scenery">
  <properties>
   <property name="sprite" type="string" value="crystal" />
  </properties>
 </tile>
 <tile id="22" type="Scenery">
  <properties>
   <property name="sprite" type="string" value="brazier" />
  </properties>
 </tile>
 <tile id="23" type="Scenery">
  <properties>
   <property name="sprite" type="string" value="torch" />
  </properties>
 </tile>
 <tile id="24" type="Scenery">
  <properties>
   <property name="sprite" type="string" value="portal" />
  </properties>
 </tile>
 <tile id="25" type="Scenery">
  <properties>
   <property name="sprite" type="string" value="bridge" />
  </properties>
 </tile>
 <tile id="26" type="Scenery">
  <properties>
   <property name="occludes" type="bool" value="true" />
   <property name="sprite" type="string" value="door" />
  </properties>
 </tile>
 <tile id="27" type="Scenery">
  <properties>
   <property name="sprite" type="string" value="lever" />
  </properties>
 </tile>
 <tile id="28" type="Npc">
  <properties>
   <property name="kind" type="string" value="villager" />
  </properties>
 </tile>
 <tile id="29" type="Npc">
  <properties>
   <property name="kind" type="string" value="soldier" />
  </properties>
 </tile>
</tileset>